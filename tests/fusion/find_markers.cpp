// Prints the id and corners of each marker in a binary PGM picture on standard input.
#include <fmt/core.h>

#include <iostream>

#include "fieldloom/vision/markers.hpp"

int main() {
    using namespace fieldloom::vision;
    std::string word;
    GrayView picture;
    std::cin >> word >> picture.width >> picture.height >> word;
    std::vector<char> pixels(static_cast<std::size_t>(picture.width) * picture.height);
    std::cin.ignore().read(pixels.data(), std::ssize(pixels));
    picture.pixels = reinterpret_cast<const std::uint8_t*>(pixels.data());
    picture.stride = picture.width;
    for (const Marker& marker : MarkerFinder().find(picture)) {
        fmt::print("{}", marker.id);
        for (const glm::dvec2 corner : marker.corners) fmt::print(" {} {}", corner.x, corner.y);
        fmt::print("\n");
    }
}
