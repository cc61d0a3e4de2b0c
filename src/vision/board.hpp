#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fieldloom/vision/camera.hpp"
#include "fieldloom/vision/markers.hpp"

/// The printed board that cameras are calibrated with: 3 by 4 markers, on A4 or Letter. Its origin is its middle, with
/// X to its right, Y to its top and Z out of the paper.
namespace fieldloom::vision {

constexpr int first_board_id = 500;
constexpr double printed_board_marker_m = 0.05;
constexpr double printed_marker_m = 0.1;

std::string board_svg();
/// Two markers to wear or to stick up, one above the other.
std::string markers_svg(int first_id);

/// A corner of one of the board's markers.
struct BoardPoint {
    glm::dvec2 on_board{0};
    glm::dvec2 pixel{0};
};

/// What each camera saw while the board kept still. A camera that saw too little of it has no points.
using BoardView = std::vector<std::vector<BoardPoint>>;

/// Gathers a view each time the board comes to rest. Cameras' shutters are not in step, so a moving board would
/// mislead.
class BoardWatcher {
public:
    explicit BoardWatcher(double marker_m) : marker_m_(marker_m) {}

    /// Takes each camera's markers, a few times a second.
    void watch(std::span<const std::vector<Marker>> by_camera);
    /// The last is where the board now lies.
    const std::vector<BoardView>& views() const { return views_; }

private:
    double marker_m_;
    BoardView before_;
    std::vector<BoardView> views_;
    int still_for_ = 0;
};

}  // namespace fieldloom::vision
