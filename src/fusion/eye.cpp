#include "fieldloom/fusion/eye.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fieldloom::fusion {
namespace {

constexpr int steps_between_searches = 10;

}  // namespace

void Eye::see(const Shot& shot, vision::MarkerFinder& finder) {
    if (!freeze_.is_new(shot.picture, shot.time_s)) return;
    const glm::ivec2 size(shot.picture.width, shot.picture.height);
    if (size != camera_.lens.size) camera_ = setup_.camera.fitted_to(size), markers_.clear();
    tracker_.track(shot.picture);
    // Behind a cap or a hand there is noise, which has no corners that last.
    if (std::ranges::none_of(tracker_.features(), [](const vision::Feature& feature) { return feature.age > 0; }))
        return;
    observed_s_ = shot.time_s;
    sequence_ = shot.sequence;
    const auto step = static_cast<std::int64_t>(std::floor(shot.time_s / step_s + 1e-3));
    if (std::exchange(step_, step) != step) find_markers(shot, step, finder);
}

void Eye::find_markers(const Shot& shot, std::int64_t step, vision::MarkerFinder& finder) {
    std::erase_if(markers_, [&](const auto& entry) { return entry.second.time_s + evidence_lasts_s < shot.time_s; });
    const auto round_of = [&](std::int64_t at) { return (at + 3 * turn_) / steps_between_searches; };
    std::vector<vision::Marker> found;
    if (!searched_step_ || round_of(*searched_step_) != round_of(step)) {
        searched_step_ = step;
        found = finder.find(shot.picture);
    } else {
        for (const auto& [id, seen] : markers_) {
            if (std::ranges::count(found, id, &vision::Marker::id) > 0) continue;
            for (const vision::Marker& near : finder.find_near(shot.picture, seen.marker)) {
                if (std::ranges::count(found, near.id, &vision::Marker::id) == 0) found.push_back(near);
            }
        }
    }
    for (const vision::Marker& marker : found) {
        // Two prints of one marker cannot be told apart between cameras.
        if (std::ranges::count(found, marker.id, &vision::Marker::id) > 1) {
            markers_.erase(marker.id);
            continue;
        }
        Seen now{.marker = marker, .time_s = shot.time_s, .sequence = shot.sequence};
        if (const auto before = markers_.find(marker.id); before != markers_.end()) {
            for (std::size_t corner = 0; corner < 4; ++corner) {
                const glm::dvec2 moved = marker.corners[corner] - before->second.marker.corners[corner];
                now.pixels_a_second += moved / (4 * std::max(shot.time_s - before->second.time_s, step_s / 4));
            }
        }
        markers_[marker.id] = now;
    }
}

Support Eye::support(Cue cue) const {
    return {cue, setup_.name, setup_.calibration, {observed_s_, observed_s_}, {sequence_, sequence_}};
}

Support Eye::support(const Seen& seen) const {
    return {Cue::marker, setup_.name, setup_.calibration, {seen.time_s, seen.time_s}, {seen.sequence, seen.sequence}};
}

}  // namespace fieldloom::fusion
