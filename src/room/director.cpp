#include "fieldloom/room/director.hpp"

#include <algorithm>
#include <limits>

#include "fieldloom/room/director_floor.hpp"

namespace fieldloom::room {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// The camera that should be on from `start_s`, were all recording and every cut allowed. Empty if any will do.
struct Wish {
    double start_s = 0;
    std::optional<std::size_t> camera;
    CutReason reason = CutReason::unseen;
    std::vector<std::size_t> second_angles;  ///< Other cameras that show the talker.
};

std::vector<Wish> find_wishes(std::span<const audio::Speech> speech, const Pairing& pairing,
                              const DirectorStyle& style) {
    std::vector<Wish> wishes{{-never, pairing.wide, CutReason::unseen}};
    for (const Floor& floor : follow_floor(speech, style.shortest_turn_s)) {
        if (floor.talkers == 0) continue;
        Wish wish{floor.stretch.start_s - style.lead_s, pairing.wide, CutReason::unseen};
        const auto shot = std::ranges::find(pairing.shots, floor.microphone, &Pairing::Shot::microphone);
        if (floor.talkers > 1 && floor.stretch.end_s - floor.stretch.start_s >= style.shortest_turn_s) {
            wish.reason = CutReason::crosstalk;
        } else if (shot != pairing.shots.end()) {
            wish = {wish.start_s, shot->camera, CutReason::talker};
            for (const Pairing::Shot& later : std::span(shot + 1, pairing.shots.end())) {
                if (later.microphone == floor.microphone) wish.second_angles.push_back(later.camera);
            }
        }
        if (wish.camera != wishes.back().camera || wish.second_angles != wishes.back().second_angles)
            wishes.push_back(wish);
    }
    return wishes;
}

class Director {
public:
    Director(std::span<const CameraFootage> cameras, const Pairing& pairing, const DirectorStyle& style)
        : cameras_(cameras), wide_(pairing.wide), style_(style) {}

    std::vector<Cut> follow(std::span<const Wish> wishes, Stretch program) const {
        std::vector<Cut> cuts;
        for (double now_s = program.start_s; now_s < program.end_s; now_s = cuts.back().end_s) {
            const auto later = std::ranges::upper_bound(wishes, now_s, {}, &Wish::start_s);
            const Wish& wish = *std::prev(later);
            const double wish_end_s = later == wishes.end() ? never : later->start_s;
            const auto current = cuts.empty() ? std::nullopt : cuts.back().camera;

            // A late cut is worth holding up the next one only if it shows who speaks.
            const bool urgent = now_s == wish.start_s || wish.reason == CutReason::talker;
            const bool too_late = wish_end_s - now_s < (urgent ? style_.shortest_turn_s : style_.shortest_shot_s) ||
                                  program.end_s - now_s < style_.shortest_shot_s;
            const auto camera =
                too_late && runs_until(current, now_s) > now_s ? current : choose(wish, current, now_s, program.end_s);
            if (cuts.empty() || camera != current) {
                const bool denied = !camera || (wish.camera && camera != wish.camera);
                cuts.push_back({now_s, now_s, camera, denied ? CutReason::gap : wish.reason});
            }
            Cut& cut = cuts.back();
            const double look_again_s = std::min(wish_end_s, next_start(now_s));
            cut.end_s = camera ? std::min(runs_until(camera, now_s),
                                          std::max(look_again_s, cut.start_s + style_.shortest_shot_s))
                               : look_again_s;
            cut.end_s = std::min(cut.end_s, program.end_s);
        }
        return cuts;
    }

    /// Breaks each shot that is too long with the shortest shot of another camera.
    std::vector<Cut> add_cutaways(std::span<const Cut> cuts) const {
        const double length_s = style_.shortest_shot_s;
        std::vector<Cut> varied;
        for (Cut rest : cuts) {
            double at_s = std::min(rest.start_s + style_.longest_shot_s, rest.end_s - 2 * length_s);
            while (rest.end_s - rest.start_s > style_.longest_shot_s && at_s <= rest.end_s - 2 * length_s) {
                const auto other = cutaway(rest.camera, at_s);
                if (!other) {
                    at_s = next_start(at_s);
                    continue;
                }
                varied.push_back({rest.start_s, at_s, rest.camera, rest.reason});
                varied.push_back({at_s, at_s + length_s, other, CutReason::variety});
                rest.start_s = at_s + length_s;
                at_s = std::min(rest.start_s + style_.longest_shot_s, rest.end_s - 2 * length_s);
            }
            varied.push_back(rest);
        }
        return varied;
    }

private:
    /// When the camera stops; `now_s` if it is not recording. Takes that touch are one.
    double runs_until(std::optional<std::size_t> camera, double now_s) const {
        if (!camera) return now_s;
        const std::vector<Stretch>& recorded = cameras_[*camera].recorded;
        auto take = std::ranges::upper_bound(recorded, now_s, {}, &Stretch::end_s);
        for (; take != recorded.end() && take->start_s <= now_s; ++take) now_s = take->end_s;
        return now_s;
    }

    /// When any camera next starts recording.
    double next_start(double now_s) const {
        double start_s = never;
        for (const CameraFootage& camera : cameras_) {
            const auto take = std::ranges::upper_bound(camera.recorded, now_s, {}, &Stretch::start_s);
            if (take != camera.recorded.end()) start_s = std::min(start_s, take->start_s);
        }
        return start_s;
    }

    /// Of all but `excluded`, the one that records longest from now on, if any is recording.
    std::optional<std::size_t> longest_running(double now_s, std::optional<std::size_t> excluded = {}) const {
        std::optional<std::size_t> best;
        for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
            if (camera != excluded && runs_until(camera, now_s) > runs_until(best, now_s)) best = camera;
        }
        return best;
    }

    std::optional<std::size_t> choose(const Wish& wish, std::optional<std::size_t> current, double now_s,
                                      double program_end_s) const {
        std::vector<std::optional<std::size_t>> choices{wish.camera, wide_, current};
        choices.insert(choices.begin() + 1, wish.second_angles.begin(), wish.second_angles.end());
        for (const auto camera : choices) {
            const double until_s = runs_until(camera, now_s);
            const double needed_s = std::min(now_s + style_.shortest_shot_s, program_end_s);
            if (camera == current ? until_s > now_s : until_s >= needed_s) return camera;
        }
        return longest_running(now_s);
    }

    std::optional<std::size_t> cutaway(std::optional<std::size_t> from, double now_s) const {
        for (const auto camera : {wide_, longest_running(now_s, from)}) {
            if (camera != from && runs_until(camera, now_s) >= now_s + style_.shortest_shot_s) return camera;
        }
        return std::nullopt;
    }

    std::span<const CameraFootage> cameras_;
    std::optional<std::size_t> wide_;
    DirectorStyle style_;
};

}  // namespace

std::vector<Cut> direct(std::span<const audio::Speech> speech, std::span<const CameraFootage> cameras,
                        const Pairing& pairing, Stretch program, const DirectorStyle& style) {
    const Director director(cameras, pairing, style);
    return director.add_cutaways(director.follow(find_wishes(speech, pairing, style), program));
}

}  // namespace fieldloom::room
