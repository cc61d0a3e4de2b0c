#include "fieldloom/clients/room/sync/report/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "fieldloom/clients/room/sync/sources/devices.hpp"
#include "fieldloom/clients/room/sync/text.hpp"

namespace fieldloom::clients::room {
namespace {

constexpr std::size_t camera_colours = 6;
constexpr double points_across = 200;
constexpr double least_drift_range_ppm = 2;  // Else a steady clock's rounding would fill the plot.

/// A CSS class.
std::string camera_colour(std::size_t camera) {
    return fmt::format("camera{}", camera % camera_colours);
}

/// What shares a clock, and so a row.
struct Row {
    std::string name;
    std::vector<std::size_t> clips;
    std::string colour;
};

std::vector<Row> rows_of(const Shoot& shoot) {
    std::vector<Row> rows;
    for (std::size_t i = 0; i < shoot.cameras.size(); ++i) {
        rows.push_back({shoot.cameras[i].name, shoot.cameras[i].clips, camera_colour(i)});
    }
    for (std::size_t i = 0; i < shoot.stems.size(); ++i) {
        const Stem& stem = shoot.stems[i];
        if (std::ranges::count(shoot.cameras, i, &Camera::stem) == 0) rows.push_back({stem.name, stem.clips, "sound"});
    }
    return rows;
}

double percent(const Timeline& timeline, double time_s) {
    return 100 * (time_s - timeline.start_s) / (timeline.end_s() - timeline.start_s);
}

std::string row_html(const std::string& label, std::string_view kind, const std::string& content) {
    return fmt::format("<div class=\"row\"><div class=\"label\">{}</div><div class=\"{}\">{}</div></div>\n", label,
                       kind, content);
}

std::string bar(const Timeline& timeline, Span span, const std::string& classes, const std::string& name) {
    const double left = percent(timeline, span.start_s);
    const double width = percent(timeline, span.end_s) - left;
    constexpr double narrowest_named = 5;
    return fmt::format(R"(<div class="{}" style="left:{:.3f}%;width:{:.3f}%" title="{}, {} to {}">{}</div>)", classes,
                       left, width, escape_markup(name), clock_text(span.start_s - timeline.start_s),
                       clock_text(span.end_s - timeline.start_s),
                       width >= narrowest_named && classes != "dropout" ? escape_markup(name) : "");
}

std::string axis(const Timeline& timeline) {
    constexpr double most_ticks = 9;
    const double duration_s = timeline.end_s() - timeline.start_s;
    double step_s = 3600 * std::ceil(duration_s / 3600 / most_ticks);
    for (const double finer_s : {1800, 900, 600, 300, 120, 60, 30, 15, 10, 5, 2, 1}) {
        if (duration_s / finer_s <= most_ticks) step_s = finer_s;
    }
    std::string ticks;
    for (int tick = 0; tick * step_s < 0.97 * duration_s; ++tick) {
        ticks += fmt::format(R"(<span style="left:{:.3f}%">{}</span>)", 100 * tick * step_s / duration_s,
                             clock_text(tick * step_s, 0));
    }
    return row_html("", "axis", ticks);
}

struct Point {
    double time_s = 0;
    double value = 0;
};
using Line = std::vector<Point>;

Line drift_line(const audio::Segment& segment, double spacing_s) {
    const double start_s = segment.anchors.front().reference_s;
    const double length_s = segment.anchors.back().reference_s - start_s;
    const int steps = static_cast<int>(std::ceil(length_s / spacing_s));
    Line line;
    for (int step = 0; step <= steps; ++step) {
        const double from_s = start_s + length_s * std::max(step - 1, 0) / steps;
        const double to_s = start_s + length_s * std::min(step + 1, steps) / steps;
        const double rate = (segment.source_s(to_s) - segment.source_s(from_s)) / (to_s - from_s);
        line.push_back({start_s + length_s * step / steps, (rate - 1) * 1e6});
    }
    return line;
}

/// `top` and `bottom` are the values at the plot's edges.
std::string polylines(const Timeline& timeline, const std::vector<Line>& lines, double bottom, double top,
                      bool filled) {
    std::string shapes;
    for (Line line : lines) {
        if (line.empty()) continue;
        if (filled) {
            line.insert(line.begin(), {line.front().time_s, bottom});
            line.push_back({line.back().time_s, bottom});
        }
        shapes += filled ? "<polygon points=\"" : "<polyline points=\"";
        for (const Point& point : line) {
            shapes += fmt::format("{:.2f},{:.1f} ", percent(timeline, point.time_s),
                                  100 * (top - point.value) / (top - bottom));
        }
        shapes += "\"/>";
    }
    return R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">)" + shapes + "</svg>";
}

std::string scale_label(std::string_view title, const std::string& top, const std::string& bottom) {
    return fmt::format(R"(<small>{}</small><span class="scale"><small>{}</small><small>{}</small></span>)", title, top,
                       bottom);
}

std::string clock_chart(const Shoot& shoot, const Row& row) {
    const Timeline& timeline = shoot.timeline;
    std::vector<Line> drift;
    std::vector<Line> confidence;
    for (const std::size_t index : row.clips) {
        const Clip& clip = shoot.clips[index];
        if (clip.placed_by == PlacedBy::offset) continue;
        const audio::TimeMap& map = clip.placement.map;
        for (const audio::Segment& segment : map.segments) {
            drift.push_back(drift_line(segment, (timeline.end_s() - timeline.start_s) / points_across));
        }
        Line& line = confidence.emplace_back();
        for (const audio::ConfidencePoint& point : clip.placement.confidence_over_time) {
            line.push_back({map.reference_s(point.source_s), point.confidence});
        }
        if (line.empty()) continue;
        // Each point stands for the stretch around it.
        line.insert(line.begin(), {map.start_s(), line.front().value});
        line.push_back({map.end_s(), line.back().value});
    }
    if (drift.empty()) return {};
    double lowest = std::numeric_limits<double>::infinity();
    double highest = -lowest;
    for (const Line& line : drift) {
        for (const Point& point : line) {
            lowest = std::min(lowest, point.value);
            highest = std::max(highest, point.value);
        }
    }
    const double middle = (lowest + highest) / 2;
    const double reach = 0.6 * std::max(highest - lowest, least_drift_range_ppm);
    return fmt::format(
        "<div class=\"clock {}\"><h3>{}</h3>\n{}{}</div>\n", row.colour, escape_markup(row.name),
        row_html(
            scale_label("drift, ppm", fmt::format("{:+.1f}", middle + reach), fmt::format("{:+.1f}", middle - reach)),
            "plot", polylines(timeline, drift, middle - reach, middle + reach, false)),
        row_html(scale_label("confidence", "1", "0"), "plot low", polylines(timeline, confidence, 0, 1, true)));
}

}  // namespace

std::string timeline_chart(const Shoot& shoot, const Edit& edit) {
    const Timeline& timeline = shoot.timeline;
    std::string cuts;
    for (const Cut& cut : edit.cuts) {
        if (cut.camera)
            cuts += bar(timeline, cut.span, "bar " + camera_colour(*cut.camera), shoot.cameras[*cut.camera].name);
    }
    std::string html = cuts.empty() ? "" : row_html("<b>Program</b>", "lane program", cuts);
    for (const Row& row : rows_of(shoot)) {
        std::string bars;
        for (const std::size_t index : row.clips) {
            const Clip& clip = shoot.clips[index];
            bars += bar(timeline, span_of(clip), "bar " + row.colour,
                        clip.name + (index == shoot.reference ? " (reference)" : ""));
            for (const audio::Dropout& dropout : clip.placement.map.dropouts()) {
                bars += bar(timeline, {dropout.reference_s, dropout.reference_s + std::max(dropout.lost_s, 0.0)},
                            "dropout", "Dropout");
            }
        }
        html += row_html(escape_markup(row.name), "lane", bars);
    }
    return html + axis(timeline);
}

std::string clock_charts(const Shoot& shoot) {
    const auto device_of = [&](std::size_t clip) {
        const auto stem = shoot.clips[clip].stem;
        return stem ? std::optional(shoot.stems[*stem].device) : std::nullopt;
    };
    // A recorder's tracks share one clock, and the reference's is flat by definition.
    std::vector<std::optional<std::size_t>> shown;
    std::string html;
    for (const Row& row : rows_of(shoot)) {
        const auto device = device_of(row.clips.front());
        if (std::ranges::count(shown, device) > 0 || (row.clips.size() == 1 && device == device_of(shoot.reference)))
            continue;
        shown.push_back(device);
        html += clock_chart(shoot, row);
    }
    return html.empty() ? html : html + axis(shoot.timeline);
}

}  // namespace fieldloom::clients::room
