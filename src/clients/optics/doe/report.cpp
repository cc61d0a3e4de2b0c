#include "fieldloom/clients/optics/doe/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/assets/png.hpp"
#include "fieldloom/clients/optics/doe/markup.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/output_file.hpp"
#include "fieldloom/core/text.hpp"
#include "fieldloom/optics/schedule/report.hpp"

namespace fieldloom::clients::optics::doe {
namespace {

using core::escape_markup;
using core::Value;
using schedule::Order;

constexpr std::size_t orders = schedule::order_names.size();
/// The five orders at one step and with one camera.
using Group = std::span<const Result, orders>;

std::string fixed(double value, int decimals = 0, std::string_view unit = "") {
    return fmt::format("{:.{}f}{}", value, decimals, unit);
}

std::string percent(double part, double whole) {
    return whole > 0 ? fixed(100 * part / whole, 1, "%") : "none";
}

std::string step_name(double step) {
    return step > 0 ? fmt::format("{}", step) : "the scene's";
}

std::string order_name(const Result& result) {
    return std::string(name_of(result.order));
}

const Result& of(Group group, Order order) {
    return group[static_cast<std::size_t>(order)];
}

std::vector<Group> groups_of(const Results& results) {
    std::vector<Group> groups;
    for (std::size_t at = 0; at < results.all().size(); at += orders) groups.emplace_back(&results.all()[at], orders);
    return groups;
}

double rays_needed(const Result& result) {
    return result.mean("rays_to_90_percent");
}

const Result& best_unseeded(Group group) {
    return *std::ranges::min_element(group.first<3>(), {}, rays_needed);
}

double ratio_of(Group group) {
    return rays_needed(of(group, Order::seeded)) / std::max(1.0, rays_needed(best_unseeded(group)));
}

/// The difference of two pictures, with small ones raised so that they show.
Value::Bytes error_picture(const Value::Bytes& preview, const Value::Bytes& finished) {
    Value::Bytes error(preview.size());
    for (std::size_t at = 0; at < error.size(); at += 3) {
        int most = 0;
        for (std::size_t i = at; i < at + 3; ++i) most = std::max(most, std::abs(preview[i] - finished[i]));
        const double heat = most > schedule::visible_levels ? std::sqrt(most / 255.0) : 0;
        for (std::size_t i = 0; i < 3; ++i)
            error[at + i] = static_cast<std::uint8_t>(255 * std::clamp(3 * heat - 0.9 * i, 0.0, 1.0));
    }
    return error;
}

class Page {
public:
    Page(std::filesystem::path pictures, const Experiment& experiment, const Results& results)
        : pictures_(std::move(pictures)),
          experiment_(experiment),
          results_(results),
          groups_(groups_of(results)),
          shown_{groups_.front(), groups_[groups_.size() / 2]} {}

    std::string body() const {
        return fmt::format(
                   "<h1>Tile orders on {}</h1>\n<p>Five orders, {} steps and two cameras, for {} frames of {} × {} "
                   "pixels. The moving camera goes round the scene by {}° a frame. Pictures and plots are of the first "
                   "step, and pictures of the last frame; results.csv has every frame.</p>\n",
                   escape_markup(experiment_.name), experiment_.steps.size(), experiment_.frames,
                   experiment_.grid.width, experiment_.grid.height, orbit_degrees_a_frame) +
               summary() + errors() + bands() + memory() + precision() + hashes();
    }

private:
    std::string picture(const std::string& name, const Value::Bytes& bytes, const std::string& caption) const {
        const std::filesystem::path path = pictures_ / (name + ".png");
        assets::write_png(path, experiment_.grid.width, experiment_.grid.height, bytes);
        return png_figure(core::read_file(path).value_or(""), caption);
    }

    std::string summary() const {
        const Result& seeded = of(shown_[0], Order::seeded);
        const Coverage coverage = coverage_of(experiment_);
        const double changed = results_.changed_pixels();
        return fmt::format(
            "<section{}><h2>Result</h2>\n<p class=\"verdict\">{}</p>\n<p>{} Objects cover {} of the frame, and {} with "
            "media and portals.</p>\n{}</section>\n",
            changed > 0 ? " class=\"trouble\"" : "", escape_markup(verdict_of(results_)),
            changed > 0
                ? fmt::format("{:.0f} pixels of finished pictures differ from scanline's, which is a fault.", changed)
                : fmt::format("Every finished picture is scanline's to the byte, also from a poisoned probe cache; "
                              "each order traced {}% of it anew.",
                              experiment_.retraced_percent),
            percent(coverage.objects, 1), percent(coverage.anything, 1),
            across(3, picture("finished", seeded["finished"].bytes(), "Finished") +
                          picture("coarse", seeded["coarse"].bytes(), "The coarse pass: one pixel in 64") +
                          picture("risk", seeded["risk"].bytes(), "Seeded tiles by risk, from violet to yellow")));
    }

    std::string errors() const {
        const auto remaining = static_cast<double>(experiment_.grid.pixels() - experiment_.grid.tiles());
        std::string plots;
        for (const Group group : shown_) {
            std::vector<Series> lines;
            for (const Result& result : group) {
                const Order order = result.order;
                Series line{
                    order_name(result), static_cast<int>(order), {}, order == Order::memory || order == Order::tile};
                for (int i = 0; i <= curve_steps; ++i)
                    line.points.emplace_back(100.0 * i / curve_steps, 100 * result["curve"].item(i).number());
                lines.push_back(std::move(line));
            }
            plots +=
                line_plot({fmt::format("With the {} camera", group[0].cell.camera_name()),
                           "Rays after the coarse pass, probes included (% of the rest)", "Squared error left (%)"},
                          lines, 100 * (1 - schedule::judged_share));
        }
        std::vector<Row> rows;
        for (const Group group : groups_) {
            Row row{std::string(group[0].cell.camera_name()), step_name(group[0].cell.step)};
            for (const Result& result : group) row.push_back(percent(rays_needed(result), remaining));
            row.push_back(fixed(of(group, Order::seeded).mean("probe_rays")));
            row.push_back(fixed(ratio_of(group), 2));
            rows.push_back(std::move(row));
        }
        return section(
            "Error against rays spent",
            "Error is the squared difference from the finished picture. The table gives the rays with which an "
            "order removes 90% of the coarse pass's, as a share of all that are left after that pass.",
            across(2, plots) + table({"Camera", "Step", "scanline", "shuffled", "tile", "seeded", "memory",
                                      "Probe rays of seeded", "seeded / best unseeded"},
                                     rows, 2));
    }

    std::string bands() const {
        std::string previews, errors;
        std::vector<Series> by_row, scores;
        std::vector<Row> rows;
        for (const Result& result : shown_[0]) {
            const std::string name = order_name(result);
            previews += picture("preview-" + name, result["preview"].bytes(), name);
            errors += picture("error-" + name, error_picture(result["preview"].bytes(), result["finished"].bytes()),
                              "Its error");
            by_row.push_back({name, static_cast<int>(result.order)});
            scores.push_back(by_row.back());
            for (std::uint32_t i = 0; i < schedule::tile_side; ++i) {
                by_row.back().points.emplace_back(i, result.mean(fmt::format("bands_row_{}", i)));
            }
        }
        for (std::size_t camera = 0; camera < shown_.size(); ++camera) {
            for (const Result& result : shown_[camera]) {
                scores[static_cast<std::size_t>(result.order)].points.emplace_back(camera, result.mean("band_score"));
                rows.push_back({std::string(result.cell.camera_name()), order_name(result),
                                fixed(result.mean("error_left_percent"), 1, "%"), fixed(result.mean("band_pixels")),
                                fixed(result.mean("band_percent"), 2, "%"), fixed(result.mean("band_score"), 5),
                                fixed(result.mean("rows_with_bands")), fixed(result.mean("widest_band"))});
            }
        }
        return section(
            fmt::format("Previews after {}% of the rays", experiment_.budget_percent),
            fmt::format(
                "A band is a run of {} pixels or more in a row that are each over {} levels of 255 from the finished "
                "picture, so true edges do not count. The score is 1 if every row is wrong from end to end.",
                schedule::shortest_band, schedule::visible_levels),
            across(orders, previews + errors) +
                across(2, bar_plot({"Horizontal band score", "Camera", "Score"}, {"still", "moving"}, scores) +
                              bar_plot({"Bands by row modulo the stride", "Row modulo 8", "Band pixels a frame"},
                                       {"0", "1", "2", "3", "4", "5", "6", "7"}, by_row)) +
                table({"Camera", "Order", "Error left", "Band pixels", "Of the frame", "Band score", "Rows with bands",
                       "Widest band"},
                      rows, 2));
    }

    /// Of the order `memory`, with a series for each camera. A value counts under the first limit that it is not above.
    std::string histogram(const Axes& axes, std::string_view key, const std::vector<double>& limits) const {
        std::vector<Series> series;
        for (const Group group : shown_) {
            Series bars{std::string(group[0].cell.camera_name()), group[0].cell.moves ? 4 : 3};
            for (std::size_t i = 0; i < limits.size(); ++i) bars.points.emplace_back(i, 0);
            for (const Value& value : of(group, Order::memory)[key].list()) {
                ++bars.points[std::lower_bound(limits.begin(), limits.end() - 1, value.number()) - limits.begin()].y;
            }
            series.push_back(std::move(bars));
        }
        Row names;
        for (const double limit : limits) names.push_back(fmt::format("{}", limit));
        return bar_plot(axes, names, series);
    }

    std::string memory() const {
        std::vector<Row> counts, reasons;
        Row heads{"Reason"};
        for (const std::string_view reason : schedule::reason_names) reasons.push_back({std::string(reason)});
        for (const Group group : shown_) {
            for (const Result& result : group.last<2>()) {
                const double tiles = experiment_.grid.tiles();
                const double hits = result.sum("cache_hits", 1);
                counts.push_back(
                    {std::string(result.cell.camera_name()), order_name(result),
                     percent(result.mean("seeded_tiles"), tiles), percent(result.mean("fallback_tiles"), tiles),
                     fixed(result.mean("stale_tiles")), fixed(result.mean("probe_count")),
                     percent(result.sum("reused_probes", 1), result.sum("probe_count", 1)),
                     percent(hits, hits + result.sum("cache_misses", 1)), fixed(result.mean("probe_phase_ms"), 2)});
                heads.push_back(fmt::format("{}, {}", order_name(result), result.cell.camera_name()));
                for (Row& row : reasons) row.push_back(fixed(result.sum(row[0])));
            }
        }
        return section(
            "Probes and memory",
            "Reuse and the hit rate leave out the first frame, which has no cache. The plots and the reasons count "
            "each observer once in each frame.",
            table({"Camera", "Order", "Seeded tiles", "Fallback tiles", "Stale tiles", "Probes", "Probes reused",
                   "Cache hit rate", "Probe phase, ms"},
                  counts, 2) +
                across(2, histogram({"Risk in the order memory", "Risk, up to", "Observers"}, "risks",
                                    {0, 0.003, 0.01, 0.03, 0.1, 0.3, 1}) +
                              histogram({"Confidence in the order memory", "Confidence, up to", "Observers"},
                                        "confidences", {0.25, 0.5, 0.7, 0.8, 0.9, 0.99, 1})) +
                table(heads, reasons, 1));
    }

    std::string precision() const {
        std::vector<Row> rows;
        for (const Group group : groups_) {
            for (const Value& observer : of(group, Order::memory)["observers"].list()) {
                const Value& profile = observer["precision"];
                const Value& step = profile["required_step"];
                Row row{step_name(group[0].cell.step), std::string(observer["kind"].text()),
                        std::string(observer["id"].text()),
                        step.kind() == Value::Kind::nil
                            ? "finer than fine"
                            : fmt::format("{} ({:.4g})", profile["required"].text(), step.number())};
                const Value::Map& terms = profile["levels"].item(0)["terms"].map();
                const auto largest =
                    std::ranges::max_element(terms, {}, [](const auto& term) { return term.second.number(); });
                row.push_back(largest->second.number() > 0 ? largest->first : "");
                for (const Value& level : profile["levels"].list())
                    row.push_back(fmt::format("{:.1e}", level["risk"].number()));
                rows.push_back(std::move(row));
            }
        }
        return section(
            "Required precision",
            fmt::format("The coarsest step at which the decision risk of an observer's probes stays under {}. Coarse "
                        "and medium are 64 and 8 times the fine step, and the reference is a quarter of it. What no "
                        "probe reaches is not listed. Nothing here steers the stepper.",
                        experiment_.epsilon),
            table({"Step", "Kind", "Id", "Required", "Largest term when coarse", "Risk: coarse", "medium", "fine"},
                  rows, 5));
    }

    std::string hashes() const {
        std::vector<Row> rows;
        for (const Group group : groups_) {
            Row row{std::string(group[0].cell.camera_name()), step_name(group[0].cell.step)};
            double changed = 0;
            double traced = 0;
            for (const Result& result : group) {
                row.emplace_back(result["frames"].list().back()["hash"].text().substr(0, 12));
                changed += result.sum("pixels_changed");
                if (result.order != Order::scanline) traced += result.sum("pixels_traced_anew");
            }
            row.push_back(fixed(traced));
            row.push_back(fixed(changed));
            row.push_back(fixed(of(group, Order::memory).sum("poisoned_pixels_changed")));
            rows.push_back(std::move(row));
        }
        return section(
            "Finished pictures",
            fmt::format("Scanline traces each picture whole. The other orders trace {}% of its pixels anew, and are "
                        "handed any others as they ask for them, so a pixel that they miss or change would show; "
                        "--retrace sets that share. The hashes are of the last frame, and the counts of all frames.",
                        experiment_.retraced_percent),
            table({"Camera", "Step", "scanline", "shuffled", "tile", "seeded", "memory", "Traced anew",
                   "Pixels changed", "When poisoned"},
                  rows, 7));
    }

    std::filesystem::path pictures_;
    const Experiment& experiment_;
    const Results& results_;
    std::vector<Group> groups_;
    std::array<Group, 2> shown_;  ///< The still and the moving camera at the first step.
};

}  // namespace

std::string verdict_of(const Results& results) {
    const std::vector<Group> groups = groups_of(results);
    const Group worst = *std::ranges::max_element(groups, {}, ratio_of);
    if (results.sum("unfinished_rays") > results.sum("traced_pixels") / 100) {
        return fmt::format("No verdict: {} of the rays ran out of steps, and are magenta.",
                           percent(results.sum("unfinished_rays"), results.sum("traced_pixels")));
    }
    if (worst[0].mean("coarse_error") < 1) {
        return "This scene shows no gain: the coarse pass is already within a level of 255 of the finished picture.";
    }
    const double ratio = ratio_of(worst);
    return fmt::format(
        "{}: seeded, probes included, needs at most {:.2f} times the rays of {}, the best unseeded order, to "
        "remove 90% of the coarse pass's squared error.",
        ratio <= 0.5   ? "Seeding pays"
        : ratio < 0.95 ? "Seeding gains less than twofold"
                       : "This scene shows no gain",
        ratio, order_name(best_unseeded(worst)));
}

void write_report(const std::filesystem::path& folder, const Experiment& experiment, const Results& results) {
    const std::string body = Page(folder / "pictures", experiment, results).body();
    core::write_file(folder / "report.html", page("Tile orders on " + experiment.name, body));
}

}  // namespace fieldloom::clients::optics::doe
