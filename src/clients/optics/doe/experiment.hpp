#pragma once

#include <functional>

#include "fieldloom/core/value.hpp"
#include "fieldloom/optics/schedule/scheduler.hpp"

namespace fieldloom::clients::optics::doe {

namespace schedule = fieldloom::optics::schedule;

/// The moving camera goes round the point that it looks at by so much a frame.
constexpr double orbit_degrees_a_frame = 0.1;
/// A curve has a point for each such share of the rays after the coarse pass.
constexpr int curve_steps = 200;

struct Experiment {
    std::string name;  ///< Of the scene file.
    std::shared_ptr<const fieldloom::optics::World> world;
    fieldloom::optics::Camera camera;
    float glow = 0;
    schedule::TileGrid grid{320, 180};
    int frames = 5;
    std::vector<double> steps{0.015, 0.0125, 0.00625};  ///< 0 is the scene's own stepping.
    double budget_percent = 25;                         ///< Of the previews on which bands are measured.
    std::optional<std::size_t> probe_budget;
    std::uint32_t seed = 0;
    double epsilon = schedule::default_epsilon;

    fieldloom::optics::Camera camera_at(bool moves, int frame) const;
};

/// One order, step and camera, for all the frames.
struct Cell {
    bool moves = false;
    double step = 0;
    schedule::Order order = schedule::Order::scanline;

    std::string_view camera_name() const { return moves ? "moving" : "still"; }
};

/// By camera, then step, then order, so that each scanline cell comes just before those that are held against it.
std::vector<Cell> cells_of(const Experiment& experiment);

/// Traces every frame of a cell whole. The result is a Value so that it can travel between ranks:
/// - `frames`: for each, the columns of results.csv that one cell can know;
/// - `pictures`: the bytes of each, and in the order `memory` of the last once more, from a poisoned cache;
/// - `curve`: the mean share of the coarse pass's error that is left;
/// - `risks`, `confidences`: of every observer in every frame; `observers`: those with a profile, at the end;
/// - `coarse`, `preview`, `risk`: pictures of the last frame.
core::Value::Map run_cell(const Experiment& experiment, const Cell& cell, fieldloom::optics::Painter& painter,
                          const std::function<void()>& after_frame);

struct Result {
    Cell cell;
    core::Value::Map found;  ///< As run_cell() gave it, less `pictures`, and with `finished` for the last frame's.

    const core::Value& operator[](std::string_view key) const;
    /// Of a column, over the frames from `first` on.
    double sum(std::string_view column, std::size_t first = 0) const;
    double mean(std::string_view column) const;
};

/// Takes the cells in their order, and counts each frame's pixels that differ from scanline's.
class Results {
public:
    void add(const Cell& cell, core::Value::Map found);
    const std::vector<Result>& all() const { return results_; }
    /// Over all frames, the poisoned ones too.
    std::size_t changed_pixels() const { return changed_pixels_; }
    /// A row for each frame of each cell.
    std::string as_csv() const;

private:
    std::vector<Result> results_;
    core::Value scanline_pictures_;
    std::size_t changed_pixels_ = 0;
};

/// The shares of the first frame's coarse rays that meet an object, and an object, a medium or a portal.
struct Coverage {
    double objects = 0;
    double anything = 0;
};
Coverage coverage_of(const Experiment& experiment);

}  // namespace fieldloom::clients::optics::doe
