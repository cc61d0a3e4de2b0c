// READER=NAME damage_readers ROUNDS FILE...: reads each file whole, then damaged at random, and prints how many of the
// damaged ones were refused.
#include <array>
#include <cstdio>
#include <random>
#include <span>

#include "fieldloom/core/files.hpp"
#include "readers.hpp"

namespace {

void damage(std::string& bytes, std::mt19937& random) {
    constexpr std::array words{"",    "0",          "-1", "1e39", "1e-320", "nan",
                               "inf", "4294967296", "\n", "\"",   ",",      "\xFF\xFF"};
    const auto place = [&] { return random() % (bytes.size() + 1); };
    const std::size_t at = place();
    const std::size_t number = bytes.find_first_of("0123456789", at);
    const unsigned kind = random() % 4;
    if (kind == 0) {
        bytes.replace(at, 1, 1, static_cast<char>(random()));
    } else if (kind == 1 || number == std::string::npos) {
        const std::size_t from = place();
        const std::string piece = bytes.substr(from, random() % 40);
        bytes.replace(at, random() % 40, piece);
    } else {
        bytes.replace(number, bytes.find_first_not_of("0123456789.", number) - number, words[random() % words.size()]);
    }
}

}  // namespace

int main(int count, char** arguments) {
    std::mt19937 random(1);
    int refused = 0;
    for (const char* file : std::span(arguments, count).subspan(2)) {
        const std::string whole = fieldloom::core::read_file(file).value_or("");
        if (!is_read(whole)) {
            std::fprintf(stderr, "%s is refused although it is whole\n", file);
            return 1;
        }
        for (int round = std::atoi(arguments[1]); round > 0; --round) {
            std::string bytes = whole;
            for (auto left = 1 + random() % 2; left > 0; --left) damage(bytes, random);
            refused += is_read(bytes) ? 0 : 1;
        }
    }
    std::printf("%d\n", refused);
}
