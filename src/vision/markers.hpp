#pragma once

#include <array>
#include <memory>
#include <vector>

#include "fieldloom/vision/image.hpp"

struct apriltag_detector;
struct apriltag_family;

namespace fieldloom::vision {

/// An AprilTag of the family 36h11 (Wang and Olson, 2016), as one picture shows it.
struct Marker {
    int id = 0;
    /// Of its black square, counter-clockwise from the lower left as it is printed.
    std::array<glm::dvec2, 4> corners{};
};

/// Where those corners lie on a marker whose side is 1, with X to its right and Y to its top.
inline const std::array<glm::dvec2, 4> marker_corners{{{-0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}}};

/// One thread at a time. It holds a table of about 40 MB, so let cameras share one.
class MarkerFinder {
public:
    static constexpr int ids = 587;
    static constexpr int cells_a_side = 8;

    MarkerFinder();

    /// Those of about 12 pixels and more.
    std::vector<Marker> find(GrayView picture);
    /// Looks only around where a marker was, which is far quicker.
    std::vector<Marker> find_near(GrayView picture, const Marker& before);

private:
    std::unique_ptr<apriltag_family, void (*)(apriltag_family*)> family_;
    std::unique_ptr<apriltag_detector, void (*)(apriltag_detector*)> detector_;
};

/// Whether each cell of a marker's black square is white, top row first.
std::vector<bool> marker_cells(int id);

}  // namespace fieldloom::vision
