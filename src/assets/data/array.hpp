#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

namespace fieldloom::assets {

/// A file with more numbers than this is refused before it is read.
constexpr std::size_t most_values = std::size_t{1} << 28U;

/// Numbers in a grid, with the last index running fastest. A picture's shape is rows, columns and channels.
struct Array {
    std::vector<std::size_t> shape;
    std::vector<float> values;
    float white = 0;        ///< 255 or 65535 if the file held unsigned integers of 8 or 16 bits, and otherwise 0.
    bool is_whole = false;  ///< The file held other integers than those.
};

/// All of these throw core::BadInput, naming the file.

/// Booleans, integers or floats, of either byte order and in C's or Fortran's order.
Array read_npy(const std::filesystem::path& path);
/// Red, green, blue and alpha where the file has them, or else luminance or its only channel.
Array read_exr(const std::filesystem::path& path);
/// The levels as they are stored, with all their bits. Unlike read_png(), it heeds no gamma.
Array read_png_levels(const std::filesystem::path& path);

}  // namespace fieldloom::assets
