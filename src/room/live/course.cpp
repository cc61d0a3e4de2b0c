#include "fieldloom/room/live/course.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fieldloom::room {
namespace {

constexpr double first_closed_gap_s = 0.005;
constexpr std::size_t most_gaps = 100;

}  // namespace

void Course::extend(audio::Anchor anchor) {
    std::vector<audio::Anchor>& anchors = map_.segments.back().anchors;
    if (anchor.source_s <= anchors.back().source_s || anchor.reference_s <= anchors.back().reference_s) return;
    const auto slope_to = [&](const audio::Anchor& from, double error_s) {
        return (anchor.reference_s + error_s - from.reference_s) / (anchor.source_s - from.source_s);
    };
    const double slope = anchors.size() > 1 ? slope_to(anchors.end()[-2], 0) : 0;
    if (anchors.size() > 1 && slope >= lowest_slope_ && slope <= highest_slope_) {
        anchors.pop_back();
        lowest_slope_ = std::max(lowest_slope_, slope_to(anchors.back(), -tolerance_s_));
        highest_slope_ = std::min(highest_slope_, slope_to(anchors.back(), tolerance_s_));
    } else {
        ++anchors_;
        lowest_slope_ = slope_to(anchors.back(), -tolerance_s_);
        highest_slope_ = slope_to(anchors.back(), tolerance_s_);
    }
    anchors.push_back(anchor);
}

/// A lock may send a stem back over sound that it has played. The map keeps the later place of that sound.
void Course::end_before(double source_s) {
    std::vector<audio::Segment>& segments = map_.segments;
    while (!segments.empty() &&
           (segments.back().anchors.size() < 2 || segments.back().anchors.front().source_s >= source_s)) {
        segments.pop_back();
    }
    if (segments.empty() || segments.back().anchors.back().source_s <= source_s) return;
    const audio::Anchor end{source_s, segments.back().reference_s(source_s)};
    std::erase_if(segments.back().anchors, [&](const audio::Anchor& anchor) { return anchor.source_s >= source_s; });
    segments.back().anchors.push_back(end);
}

/// Closes the shortest gaps if they are what fills the map, and otherwise doubles the tolerance.
void Course::coarsen() {
    if (4 * map_.segments.size() > most_anchors) {
        shortest_gap_s_ = std::max(2 * shortest_gap_s_, first_closed_gap_s);
    } else {
        tolerance_s_ *= 2;
    }
    const audio::TimeMap fine = std::exchange(map_, {});
    anchors_ = 0;
    for (const audio::Segment& segment : fine.segments) {
        const audio::Anchor& first = segment.anchors.front();
        if (map_.segments.empty() || std::abs(first.reference_s - map_.end_s()) >= shortest_gap_s_) {
            map_.segments.push_back({{first}});
            ++anchors_;
        }
        for (const audio::Anchor& anchor : segment.anchors) extend(anchor);
    }
}

void Course::add(const Milestone& milestone) {
    if (anchors_ > most_anchors) coarsen();
    const audio::Anchor anchor{milestone.source_s, milestone.room_s};
    if (milestone.kind != Milestone::Kind::begins) {
        if (map_.segments.empty() || gap_start_s_) return;
        extend(anchor);
        if (milestone.kind == Milestone::Kind::ends) gap_start_s_ = milestone.room_s;
        return;
    }
    end_before(anchor.source_s);
    map_.segments.push_back({{anchor}});
    anchors_ += 2;
    if (!gap_start_s_) return;
    if (gaps_.size() == most_gaps) gaps_.erase(gaps_.begin());
    gaps_.push_back({*gap_start_s_, milestone.room_s - *gap_start_s_, milestone.cause});
    ++gap_count_;
    gap_s_ += gaps_.back().seconds;
    gap_start_s_.reset();
}

audio::TimeMap Course::map(const Milestone& reached) const {
    Course whole = *this;
    if (reached.kind == Milestone::Kind::passes) whole.add(reached);
    std::erase_if(whole.map_.segments, [](const audio::Segment& segment) { return segment.anchors.size() < 2; });
    return whole.map_;
}

void Course::describe_gaps(const Milestone& reached, SourceStatus& status) const {
    status.in_gap = gap_start_s_.has_value();
    status.gaps = gaps_;
    status.gap_count = gap_count_;
    status.gap_s = gap_s_;
    if (!gap_start_s_) return;
    status.gaps.push_back({*gap_start_s_, std::max(0.0, reached.room_s - *gap_start_s_), reached.cause});
    ++status.gap_count;
    status.gap_s += status.gaps.back().seconds;
}

}  // namespace fieldloom::room
