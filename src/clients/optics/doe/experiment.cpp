#include "fieldloom/clients/optics/doe/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <glm/gtc/quaternion.hpp>

#include "fieldloom/optics/look/light.hpp"
#include "fieldloom/optics/schedule/preview.hpp"
#include "fieldloom/optics/schedule/report.hpp"

namespace fieldloom::clients::optics::doe {
namespace {

using core::Value;
using namespace fieldloom::optics;

/// After the cell's own, and before those for each reason and each row of the stride.
constexpr std::array measured_columns{"hash",           "pixels_changed",     "poisoned_pixels_changed",
                                      "coarse_error",   "rays_to_90_percent", "probe_rays",
                                      "budget_percent", "error_left_percent", "band_pixels",
                                      "band_percent",   "band_score",         "rows_with_bands",
                                      "widest_band",    "seeded_tiles",       "fallback_tiles",
                                      "stale_tiles",    "observer_count",     "anchor_count",
                                      "probe_count",    "reused_probes",      "cache_hits",
                                      "cache_misses",   "highest_risk",       "highest_confidence",
                                      "probe_phase_ms", "scheduling_ms",      "painting_ms"};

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
        for (const double step : experiment.steps) {
            for (std::size_t order = 0; order < schedule::order_names.size(); ++order) {
                cells.push_back({moves, step, static_cast<schedule::Order>(order)});
            }
        }
    }
    return cells;
}

Value::Map run_cell(const Experiment& experiment, const Cell& cell, Painter& painter,
                    const std::function<void()>& after_frame) {
    const schedule::TileGrid& grid = experiment.grid;
    const std::size_t remaining = grid.pixels() - grid.tiles();
    const schedule::WalkSetup partial{.budget_percent = experiment.budget_percent};
    schedule::Scheduler scheduler(experiment.world, painter,
                                  {.order = cell.order, .probe_budget = experiment.probe_budget, .keeps_order = true});
    const auto draw = [&](int frame) {
        const Camera camera = experiment.camera_at(cell.moves, frame);
        Picture picture(grid.width, grid.height, false);
        const Shot shot{eye_of(camera, spacetime_of(*experiment.world)), stepping_of(*experiment.world, cell.step), 1,
                        experiment.seed};
        schedule::Walk walk = scheduler.draw(camera, shot, picture);
        return std::pair(std::move(walk), std::move(picture));
    };

    Value::Map found;
    Value::List frames, pictures, risks, confidences, observers;
    std::vector<double> curve(curve_steps + 1);
    for (int frame = 0; frame < experiment.frames; ++frame) {
        const auto [walk, picture] = draw(frame);
        Value::Bytes finished = develop(picture, experiment.glow);
        Value::Bytes coarse = schedule::develop_preview(picture, experiment.glow, walk.order);
        const schedule::Memory& memory = scheduler.memory();
        const std::size_t probe_rays = memory.survey().rays;
        Value::Map row = describe_frame(picture, experiment.glow, walk, memory, 1);
        const schedule::ErrorCurve error(coarse, finished, walk.order, probe_rays);
        for (int i = 0; i <= curve_steps; ++i)
            curve[i] += error.left_after(remaining * i / curve_steps) / experiment.frames;
        const std::size_t traced = partial.pixels_allowed(grid, probe_rays);
        Value::Bytes preview =
            schedule::develop_preview(picture, experiment.glow, std::span(walk.order).subspan(traced));
        row["budget_percent"] = experiment.budget_percent;
        row["error_left_percent"] = 100 * error.left_after(probe_rays + traced);
        note_bands(row, measure_bands(grid, preview, finished));

        std::array<std::size_t, schedule::reason_names.size()> reasons{};
        for (const schedule::SubjectObserver& observer : memory.observers()) {
            ++reasons[static_cast<std::size_t>(observer.reason)];
            risks.emplace_back(observer.risk);
            confidences.emplace_back(observer.confidence);
        }
        for (std::size_t i = 0; i < reasons.size(); ++i) row[std::string(schedule::reason_names[i])] = reasons[i];

        if (frame + 1 == experiment.frames) {
            found["coarse"] = std::move(coarse);
            found["preview"] = std::move(preview);
            Value::Bytes tinted = finished;
            if (!walk.risks.empty()) draw_risk(grid, walk.risks, tinted);
            found["risk"] = std::move(tinted);
        }
        frames.emplace_back(std::move(row));
        pictures.emplace_back(std::move(finished));
        after_frame();
    }
    if (cell.order == schedule::Order::memory) {
        if (!cell.moves) scheduler.memory().profile(experiment.epsilon);
        for (const schedule::SubjectObserver& observer : scheduler.memory().observers()) {
            if (observer.precision) observers.emplace_back(describe_observer(observer, *experiment.world));
        }
        scheduler.memory().poison(experiment.seed);
        pictures.emplace_back(develop(draw(experiment.frames - 1).second, experiment.glow));
    }
    found["frames"] = std::move(frames);
    found["pictures"] = std::move(pictures);
    found["curve"] = Value::List(curve.begin(), curve.end());
    found["risks"] = std::move(risks);
    found["confidences"] = std::move(confidences);
    found["observers"] = std::move(observers);
    return found;
}

const Value& Result::operator[](std::string_view key) const {
    return found.find(key)->second;
}

double Result::sum(std::string_view column, std::size_t first) const {
    double total = 0;
    for (const Value& row : std::span((*this)["frames"].list()).subspan(first)) total += row[column].number();
    return total;
}

double Result::mean(std::string_view column) const {
    return sum(column) / static_cast<double>((*this)["frames"].list().size());
}

void Results::add(const Cell& cell, Value::Map found) {
    Value pictures = std::move(found.extract("pictures").mapped());
    if (cell.order == schedule::Order::scanline) scanline_pictures_ = pictures;
    Value::List frames = found["frames"].list();
    for (std::size_t i = 0; i < pictures.list().size(); ++i) {
        const std::size_t frame = std::min(i, frames.size() - 1);
        const std::size_t changed =
            schedule::changed_pixels(pictures.item(i).bytes(), scanline_pictures_.item(frame).bytes());
        frames[frame].set(i == frame ? "pixels_changed" : "poisoned_pixels_changed", changed);
        changed_pixels_ += changed;
    }
    found["finished"] = pictures.item(frames.size() - 1);
    found["frames"] = std::move(frames);
    results_.push_back({cell, std::move(found)});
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
            csv += fmt::format("\n1,{},{},{},{}", result.cell.camera_name(), result.cell.step,
                               name_of(result.cell.order), frame++);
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
