#include "fieldloom/clients/room/sync/sources/clip_maps.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::clients::room {
namespace {

constexpr double shortest_step_s = 1e-4;  // Keeps anchors rising in both times after rounding.
/// The estimator and the timestamps put one dropout up to this far apart.
constexpr double dropout_margin_s = 0.5;
constexpr double picture_anchor_spacing_s = 10;
/// A smaller jump is spread over the seconds around it; no eye sees it.
constexpr double smallest_picture_jump_s = 0.008;

double container_s(std::span<const media::Stamp> stamps, double source_s) {
    const auto& stamp = *(std::ranges::upper_bound(stamps.subspan(1), source_s, {}, &media::Stamp::source_s) - 1);
    return stamp.container_s + source_s - stamp.source_s;
}

/// Anchors from container time to the timeline, clear of the segment's ends. Empty if it is too short.
std::vector<audio::Anchor> picture_anchors(const audio::Segment& segment, std::span<const media::Stamp> stamps) {
    const double from_s = segment.anchors.front().source_s + dropout_margin_s;
    const double length_s = segment.anchors.back().source_s - dropout_margin_s - from_s;
    std::vector<audio::Anchor> anchors;
    const int steps = static_cast<int>(std::ceil(length_s / picture_anchor_spacing_s));
    for (int step = 0; length_s > 0 && step <= steps; ++step) {
        const double source_s = from_s + length_s * step / steps;
        anchors.push_back({container_s(stamps, source_s), segment.reference_s(source_s)});
    }
    return anchors;
}

}  // namespace

audio::TimeMap part_of_map(const audio::TimeMap& map, double from_s, double to_s) {
    audio::TimeMap part;
    for (const audio::Segment& segment : map.segments) {
        const double first_s = std::max(from_s, segment.anchors.front().source_s);
        const double last_s = std::min(to_s, segment.anchors.back().source_s);
        if (last_s - first_s < shortest_step_s) continue;
        auto& anchors = part.segments.emplace_back().anchors;
        anchors.push_back({first_s - from_s, segment.reference_s(first_s)});
        for (const audio::Anchor& anchor : segment.anchors) {
            if (anchor.source_s > first_s + shortest_step_s && anchor.source_s < last_s - shortest_step_s) {
                anchors.push_back({anchor.source_s - from_s, anchor.reference_s});
            }
        }
        anchors.push_back({last_s - from_s, segment.reference_s(last_s)});
    }
    if (!part.segments.empty()) return part;
    return audio::TimeMap::shifted(map.reference_s(from_s), std::max(to_s - from_s, shortest_step_s));
}

audio::TimeMap picture_map(const audio::TimeMap& sound, std::span<const media::Stamp> stamps,
                           const media::VideoInfo& video) {
    // At the clock's mean rate, since the slope of the nearest piece may hold a spread jump.
    const auto carried_on = [speed = 1 + sound.drift_ppm() * 1e-6](const audio::Anchor& from, double to_s) {
        return audio::Anchor{to_s, from.reference_s + (to_s - from.source_s) / speed};
    };
    audio::TimeMap whole;
    for (const audio::Segment& segment : sound.segments) {
        for (const audio::Anchor& anchor : picture_anchors(segment, stamps)) {
            if (whole.segments.empty()) {
                const double start_s = std::min(video.start_s, anchor.source_s - dropout_margin_s);
                whole.segments.push_back({{carried_on(anchor, start_s), anchor}});
                continue;
            }
            const audio::Anchor last = whole.segments.back().anchors.back();
            if (anchor.source_s <= last.source_s || anchor.reference_s <= last.reference_s) continue;
            const double jump_s = anchor.reference_s - carried_on(last, anchor.source_s).reference_s;
            const bool starts_segment = last.reference_s < segment.anchors.front().reference_s;
            if (std::abs(jump_s) > smallest_picture_jump_s && (starts_segment || jump_s < -dropout_margin_s)) {
                const double middle_s = (last.source_s + anchor.source_s) / 2;
                whole.segments.back().anchors.push_back(carried_on(last, middle_s));
                whole.segments.push_back({{carried_on(anchor, middle_s)}});
            }
            whole.segments.back().anchors.push_back(anchor);
        }
    }
    const double end_s = video.start_s + video.duration_s;
    if (whole.segments.empty()) {
        const audio::Anchor start{stamps.front().container_s, sound.start_s()};
        return {{{{carried_on(start, video.start_s), carried_on(start, end_s)}}}};
    }
    auto& last = whole.segments.back().anchors;
    if (last.back().source_s < end_s) last.push_back(carried_on(last.back(), end_s));

    audio::TimeMap picture = part_of_map(whole, video.start_s, end_s);
    for (audio::Segment& segment : picture.segments) {
        for (audio::Anchor& anchor : segment.anchors) anchor.source_s += video.start_s;
    }
    return picture;
}

}  // namespace fieldloom::clients::room
