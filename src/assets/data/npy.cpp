// NumPy's format is a Python dictionary as text, and then the array's bytes.
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>
#include <glm/gtc/packing.hpp>
#include <string>

#include "fieldloom/assets/data/refusal.hpp"

namespace fieldloom::assets {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t longest_header = 65536;
constexpr std::size_t most_dimensions = 64;  // As in NumPy.

struct Half {
    std::uint16_t bits;

    explicit operator float() const { return glm::unpackHalf1x16(bits); }
};

template <class Stored>
void read_values(std::istream& file, bool is_swapped, std::vector<float>& values) {
    std::vector<std::array<char, sizeof(Stored)>> block(16384);
    for (std::size_t first = 0; first < values.size(); first += block.size()) {
        block.resize(std::min(block.size(), values.size() - first));
        file.read(block.front().data(), static_cast<std::streamsize>(block.size() * sizeof(Stored)));
        for (std::size_t index = 0; index < block.size(); ++index) {
            if (is_swapped) std::ranges::reverse(block[index]);
            values[first + index] = static_cast<float>(std::bit_cast<Stored>(block[index]));
        }
    }
}

struct Type {
    std::string_view code;
    decltype(&read_values<float>) read;
    float white = 0;

    std::size_t bytes() const { return static_cast<std::size_t>(code[1] - '0'); }
};

constexpr std::array types{Type{"f2", read_values<Half>},
                           Type{"f4", read_values<float>},
                           Type{"f8", read_values<double>},
                           Type{"i1", read_values<std::int8_t>},
                           Type{"i2", read_values<std::int16_t>},
                           Type{"i4", read_values<std::int32_t>},
                           Type{"i8", read_values<std::int64_t>},
                           Type{"b1", read_values<std::uint8_t>},
                           Type{"u1", read_values<std::uint8_t>, 255},
                           Type{"u2", read_values<std::uint16_t>, 65535},
                           Type{"u4", read_values<std::uint32_t>},
                           Type{"u8", read_values<std::uint64_t>}};

std::string read_header(const fs::path& path, std::istream& file) {
    std::string start(magic.size() + 2, '\0');
    file.read(start.data(), std::ssize(start));
    if (start.starts_with("PK")) refuse(path, "it is an .npz archive; write one array with numpy.save");
    if (!start.starts_with(magic)) refuse(path, "it is not a NumPy array");
    std::size_t length = 0;
    for (unsigned byte = 0; byte < (start[magic.size()] == 1 ? 2U : 4U); ++byte) {
        length |= static_cast<std::size_t>(file.get() & 0xFF) << 8 * byte;
    }
    std::string header(std::min(length, longest_header), '\0');
    if (!file.read(header.data(), std::ssize(header)) || length > longest_header) refuse(path, "it is cut short");
    std::erase(header, ' ');
    std::ranges::replace(header, '"', '\'');
    return header;
}

/// The text from `opening` to `closing`, without either. Empty if there is none.
std::string_view enclosed(std::string_view header, std::string_view opening, char closing) {
    const std::size_t at = header.find(opening);
    if (at == std::string_view::npos) return {};
    header.remove_prefix(at + opening.size());
    return header.substr(0, header.find(closing));
}

std::vector<std::size_t> shape_in(const fs::path& path, std::string_view header) {
    std::vector<std::size_t> shape;
    for (std::string_view rest = enclosed(header, "'shape':(", ')'); !rest.empty();) {
        const std::string_view side = rest.substr(0, rest.find(','));
        if (std::from_chars(side.begin(), side.end(), shape.emplace_back()).ec != std::errc{}) {
            refuse(path, "its shape cannot be read");
        }
        rest.remove_prefix(std::min(rest.size(), side.size() + 1));
    }
    if (shape.empty()) refuse(path, "it has no dimensions");
    if (shape.size() > most_dimensions) refuse(path, "it has over 64 dimensions");
    return shape;
}

std::vector<float> from_fortran_order(const Array& array) {
    std::vector<float> values(array.values.size());
    for (std::size_t stored = 0; stored < values.size(); ++stored) {
        std::size_t place = 0;
        std::size_t rest = stored;
        for (const std::size_t side : array.shape) {
            place = place * side + rest % side;
            rest /= side;
        }
        values[place] = array.values[stored];
    }
    return values;
}

}  // namespace

Array read_npy(const fs::path& path) {
    const std::uintmax_t file_bytes = core::size_of_input(path);
    std::ifstream file(path, std::ios::binary);
    if (!file) refuse(path, std::strerror(errno));
    const std::string header = read_header(path, file);
    const std::string_view code = enclosed(header, "'descr':'", '\'');
    const auto* type = std::ranges::find(types, code.substr(std::min<std::size_t>(code.size(), 1)), &Type::code);
    if (type == types.end()) refuse(path, "it holds neither real numbers nor integers; convert it with astype(float)");

    Array array{.shape = shape_in(path, header), .white = type->white};
    array.is_whole = type->white == 0 && (type->code[0] == 'i' || type->code[0] == 'u');
    const std::size_t count = checked_count(path, array.shape);
    const std::uintmax_t needed = static_cast<std::uintmax_t>(file.tellg()) + count * type->bytes();
    if (file_bytes < needed) refuse(path, fmt::format("it is cut short, at {} of {} bytes", file_bytes, needed));
    array.values.resize(count);
    type->read(file, (code[0] == '>') == (std::endian::native == std::endian::little), array.values);
    if (!file) refuse(path, "it is cut short");
    if (header.find("'fortran_order':True") != std::string::npos) array.values = from_fortran_order(array);
    return array;
}

}  // namespace fieldloom::assets
