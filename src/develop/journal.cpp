#include "fieldloom/develop/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <cstring>

#include "fieldloom/core/error.hpp"

namespace fieldloom::develop {

Journal::Journal(const std::filesystem::path& path) {
    if (std::filesystem::exists(path)) std::filesystem::rename(path, path.string() + ".previous");
    file_ = core::Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file_) throw core::Failure(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
}

void Journal::say(std::string_view line) {
    const std::string text = fmt::format("{}\n", line);
    if (write(file_.get(), text.data(), text.size()) < 0) std::fputs(text.c_str(), stderr);
    echo();
}

void Journal::echo() {
    std::array<char, 4096> block{};
    for (ssize_t count = 0; (count = pread(file_.get(), block.data(), block.size(), echoed_)) > 0; echoed_ += count) {
        std::fwrite(block.data(), 1, count, stderr);
    }
}

}  // namespace fieldloom::develop
