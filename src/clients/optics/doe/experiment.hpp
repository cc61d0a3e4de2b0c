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
    double retraced_percent = 5;                        ///< Of a picture that has been traced before.
    std::optional<std::size_t> probe_budget;
    std::uint32_t seed = 0;
    double epsilon = schedule::default_epsilon;

    fieldloom::optics::Camera camera_at(bool moves, int frame) const;
};

/// One camera and step. Its five orders draw the same pictures.
struct Cell {
    bool moves = false;
    double step = 0;

    std::string_view camera_name() const { return moves ? "moving" : "still"; }
};

/// By camera, then step.
std::vector<Cell> cells_of(const Experiment& experiment);

/// Draws every frame of a cell whole, in each order. What it finds is a Value so that it can travel between ranks.
/// For each order it has:
/// - `frames`: the rows of results.csv;
/// - `curve`: the mean share of the coarse pass's error that is left;
/// - `risks`, `confidences`: of every observer in every frame; `observers`: those with a profile, at the end;
/// - `finished`, `coarse`, `preview`, `risk`: pictures of the last frame.
core::Value run_cell(const Experiment& experiment, const Cell& cell, fieldloom::optics::Painter& painter,
                     const std::function<void()>& after_frame);

/// Of one order in one cell.
struct Result {
    Cell cell;
    schedule::Order order;
    core::Value found;

    const core::Value& operator[](std::string_view key) const { return found[key]; }
    /// Of a column, over the frames from `first` on.
    double sum(std::string_view column, std::size_t first = 0) const;
    double mean(std::string_view column) const;
};

class Results {
public:
    /// With what run_cell() gave, in the order of cells_of().
    void add(const Cell& cell, const core::Value& found);
    const std::vector<Result>& all() const { return results_; }
    /// Of a column, over all rows.
    double sum(std::string_view column) const;
    /// Against scanline, in all frames, the poisoned ones too.
    double changed_pixels() const { return sum("pixels_changed") + sum("poisoned_pixels_changed"); }
    /// A row for each frame of each order in each cell.
    std::string as_csv() const;

private:
    std::vector<Result> results_;
};

/// The shares of the first frame's coarse rays that meet an object, and an object, a medium or a portal.
struct Coverage {
    double objects = 0;
    double anything = 0;
};
Coverage coverage_of(const Experiment& experiment);

}  // namespace fieldloom::clients::optics::doe
