#include "fieldloom/clients/optics/doe/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <glm/gtc/quaternion.hpp>

#include "fieldloom/clients/optics/doe/replay.hpp"
#include "fieldloom/optics/look/light.hpp"
#include "fieldloom/optics/schedule/preview.hpp"
#include "fieldloom/optics/schedule/report.hpp"

namespace fieldloom::clients::optics::doe {
namespace {

using core::Value;
using namespace fieldloom::optics;

/// After the cell's own, and before those for each reason and each row of the stride.
constexpr std::array measured_columns{"hash",
                                      "pixels_changed",
                                      "poisoned_pixels_changed",
                                      "coarse_error",
                                      "rays_to_90_percent",
                                      "probe_rays",
                                      "budget_percent",
                                      "error_left_percent",
                                      "band_pixels",
                                      "band_percent",
                                      "band_score",
                                      "rows_with_bands",
                                      "widest_band",
                                      "seeded_tiles",
                                      "fallback_tiles",
                                      "stale_tiles",
                                      "observer_count",
                                      "anchor_count",
                                      "probe_count",
                                      "reused_probes",
                                      "cache_hits",
                                      "cache_misses",
                                      "highest_risk",
                                      "highest_confidence",
                                      "probe_phase_ms",
                                      "scheduling_ms",
                                      "painting_ms",
                                      "pixels_traced_anew",
                                      "unfinished_rays"};

Stepping stepping_of(const World& world, double step) {
    if (step == 0) return world.stepping;
    // Enough to cross the world twice.
    const double steps = std::clamp<double>(4 * world.escape_radius / step, world.stepping.max_steps, 1U << 24U);
    return {.fixed_step = step, .max_steps = static_cast<std::uint32_t>(steps)};
}

void note_bands(Value::Map& row, const schedule::Bands& bands) {
    row["band_pixels"] = bands.pixels;
    row["band_percent"] = bands.percent;
    row["band_score"] = bands.score;
    row["rows_with_bands"] = bands.rows;
    row["widest_band"] = bands.widest;
    for (std::size_t i = 0; i < schedule::tile_side; ++i)
        row[fmt::format("bands_row_{}", i)] = bands.by_row_modulo_stride[i];
}

std::string csv_field(const Value& value) {
    if (value.kind() == Value::Kind::integer) return std::to_string(value.integer());
    return value.kind() == Value::Kind::number ? fmt::format("{:.6g}", value.number()) : std::string(value.text());
}

/// A frame as scanline first traced it.
struct Finished {
    Picture picture;
    Value::Bytes bytes;
};

/// One order's way through the frames of a cell.
class Trial {
public:
    Trial(const Experiment& experiment, const Cell& cell, schedule::Order order, Painter& painter)
        : experiment_(experiment),
          cell_(cell),
          replay_(painter, experiment.retraced_percent),
          scheduler_(experiment.world, replay_,
                     {.order = order, .probe_budget = experiment.probe_budget, .keeps_order = true}) {}

    /// If `first` is empty, this frame is traced whole and becomes it.
    void add_frame(int frame, std::optional<Finished>& first) {
        const auto [walk, picture] = draw(frame, first ? &first->picture : nullptr);
        Value::Bytes finished = develop(picture, experiment_.glow);
        if (!first) first = {picture, finished};
        Value::Map row = describe_frame(picture, experiment_.glow, walk, scheduler_.memory(), 1);
        row["pixels_changed"] = schedule::changed_pixels(finished, first->bytes);
        row["pixels_traced_anew"] = replay_.traced_pixels();
        if (replay_.traced_pixels() < experiment_.grid.pixels()) row.erase("painting_ms");
        note_previews(row, walk, picture, finished);
        note_observers(row);
        frames_.emplace_back(std::move(row));
        if (frame + 1 < experiment_.frames) return;
        found_["finished"] = finished;
        if (!walk.risks.empty()) draw_risk(experiment_.grid, walk.risks, finished);
        found_["risk"] = std::move(finished);
    }

    Value finish(const Finished& last) {
        Value::List observers;
        if (scheduler_.settings().order == schedule::Order::memory) {
            if (!cell_.moves) scheduler_.memory().profile(experiment_.epsilon);
            for (const schedule::SubjectObserver& observer : scheduler_.memory().observers()) {
                if (observer.precision) observers.emplace_back(describe_observer(observer, *experiment_.world));
            }
            scheduler_.memory().poison(experiment_.seed);
            const Value::Bytes poisoned = develop(draw(experiment_.frames - 1, &last.picture).second, experiment_.glow);
            frames_.back().set("poisoned_pixels_changed", schedule::changed_pixels(poisoned, last.bytes));
        }
        found_["frames"] = std::move(frames_);
        found_["curve"] = Value::List(curve_.begin(), curve_.end());
        found_["risks"] = std::move(risks_);
        found_["confidences"] = std::move(confidences_);
        found_["observers"] = std::move(observers);
        return std::move(found_);
    }

private:
    std::pair<schedule::Walk, Picture> draw(int frame, const Picture* finished) {
        const World& world = *experiment_.world;
        const Camera camera = experiment_.camera_at(cell_.moves, frame);
        const Shot shot{eye_of(camera, spacetime_of(world)), stepping_of(world, cell_.step), 1, experiment_.seed};
        Picture picture(experiment_.grid.width, experiment_.grid.height, false);
        replay_.begin_frame(finished);
        schedule::Walk walk = scheduler_.draw(camera, shot, picture);
        return {std::move(walk), std::move(picture)};
    }

    void note_previews(Value::Map& row, const schedule::Walk& walk, const Picture& picture,
                       const Value::Bytes& finished) {
        const schedule::TileGrid& grid = experiment_.grid;
        const std::size_t remaining = grid.pixels() - grid.tiles();
        const std::size_t probe_rays = scheduler_.memory().survey().rays;
        Value::Bytes coarse = schedule::develop_preview(picture, experiment_.glow, walk.order);
        const schedule::ErrorCurve error(coarse, finished, walk.order, probe_rays);
        for (int i = 0; i <= curve_steps; ++i)
            curve_[i] += error.left_after(remaining * i / curve_steps) / experiment_.frames;
        const std::size_t traced =
            schedule::WalkSetup{.budget_percent = experiment_.budget_percent}.pixels_allowed(grid, probe_rays);
        Value::Bytes preview =
            schedule::develop_preview(picture, experiment_.glow, std::span(walk.order).subspan(traced));
        row["budget_percent"] = experiment_.budget_percent;
        row["error_left_percent"] = 100 * error.left_after(probe_rays + traced);
        note_bands(row, measure_bands(grid, preview, finished));
        found_["coarse"] = std::move(coarse);
        found_["preview"] = std::move(preview);
    }

    void note_observers(Value::Map& row) {
        std::array<std::size_t, schedule::reason_names.size()> reasons{};
        for (const schedule::SubjectObserver& observer : scheduler_.memory().observers()) {
            ++reasons[static_cast<std::size_t>(observer.reason)];
            risks_.emplace_back(observer.risk);
            confidences_.emplace_back(observer.confidence);
        }
        for (std::size_t i = 0; i < reasons.size(); ++i) row[std::string(schedule::reason_names[i])] = reasons[i];
    }

    const Experiment& experiment_;
    Cell cell_;
    Replay replay_;
    schedule::Scheduler scheduler_;
    std::array<double, curve_steps + 1> curve_{};
    Value::List frames_;
    Value::List risks_;
    Value::List confidences_;
    Value::Map found_;
};

}  // namespace

Camera Experiment::camera_at(bool moves, int frame) const {
    Camera moved = camera;
    if (!moves || frame == 0) return moved;
    const glm::dquat turn = glm::angleAxis(glm::radians(orbit_degrees_a_frame * frame), normalize(camera.up));
    moved.position = camera.look_at + turn * (camera.position - camera.look_at);
    return moved;
}

std::vector<Cell> cells_of(const Experiment& experiment) {
    std::vector<Cell> cells;
    for (const bool moves : {false, true}) {
        for (const double step : experiment.steps) cells.push_back({moves, step});
    }
    return cells;
}

Value run_cell(const Experiment& experiment, const Cell& cell, Painter& painter,
               const std::function<void()>& after_frame) {
    std::deque<Trial> trials;
    for (std::size_t order = 0; order < schedule::order_names.size(); ++order) {
        trials.emplace_back(experiment, cell, static_cast<schedule::Order>(order), painter);
    }
    std::optional<Finished> finished;
    Value::List found;
    for (int frame = 0; frame < experiment.frames; ++frame) {
        if (cell.moves) finished.reset();
        for (Trial& trial : trials) {
            trial.add_frame(frame, finished);
            if (finished && frame + 1 == experiment.frames) found.push_back(trial.finish(*finished));
        }
        after_frame();
    }
    return found;
}

double Result::sum(std::string_view column, std::size_t first) const {
    double total = 0;
    for (const Value& row : std::span((*this)["frames"].list()).subspan(first)) total += row[column].number();
    return total;
}

double Result::mean(std::string_view column) const {
    return sum(column) / static_cast<double>((*this)["frames"].list().size());
}

void Results::add(const Cell& cell, const Value& found) {
    for (std::size_t order = 0; order < schedule::order_names.size(); ++order) {
        results_.push_back({cell, static_cast<schedule::Order>(order), found.item(order)});
    }
}

double Results::sum(std::string_view column) const {
    double total = 0;
    for (const Result& result : results_) total += result.sum(column);
    return total;
}

std::string Results::as_csv() const {
    std::vector<std::string> columns(measured_columns.begin(), measured_columns.end());
    columns.insert(columns.end(), schedule::reason_names.begin(), schedule::reason_names.end());
    for (std::size_t i = 0; i < schedule::tile_side; ++i) columns.push_back(fmt::format("bands_row_{}", i));
    std::string csv = "format,camera,step,order,frame";
    for (const std::string& column : columns) csv += ',' + column;
    for (const Result& result : results_) {
        int frame = 0;
        for (const Value& row : result["frames"].list()) {
            csv += fmt::format("\n1,{},{},{},{}", result.cell.camera_name(), result.cell.step, name_of(result.order),
                               frame++);
            for (const std::string& column : columns) csv += ',' + csv_field(row[column]);
        }
    }
    return csv + '\n';
}

Coverage coverage_of(const Experiment& experiment) {
    const schedule::TileGrid& grid = experiment.grid;
    const Eye eye = eye_of(experiment.camera, spacetime_of(*experiment.world));
    std::vector<Ray> rays;
    rays.reserve(grid.tiles());
    for (std::uint32_t tile = 0; tile < grid.tiles(); ++tile) {
        rays.push_back(camera_ray(eye, {grid.width, grid.height}, glm::dvec2(grid.corner_of(tile)) + 0.5).ray);
    }
    // A metric fills all space, so it counts only where it absorbs or leads through a throat.
    const bool has_metric = std::ranges::any_of(experiment.world->media, is_metric, &Medium::kind);
    Coverage coverage;
    for (const RayEnd& end : CpuTracer(*experiment.world, Precision::f32).trace(rays, experiment.world->stepping)) {
        const bool is_free =
            end.outcome == Outcome::escaped && end.throats + end.portals == 0 && (has_metric || end.media == 0);
        coverage.objects += end.outcome == Outcome::hit ? 1.0 / grid.tiles() : 0;
        coverage.anything += is_free ? 0 : 1.0 / grid.tiles();
    }
    return coverage;
}

}  // namespace fieldloom::clients::optics::doe
