#include "fieldloom/room/live_director.hpp"

#include <algorithm>

namespace fieldloom::room {
namespace {

constexpr double longest_pause_s = 0.4;
constexpr double turn_share = 0.5;  // Of the shortest turn: waiting out all of it would make every cut feel late.

}  // namespace

void LiveDirector::take(std::optional<std::size_t> camera) {
    is_taken_ = true;
    taken_ = camera;
}

void LiveDirector::listen(const Scene& scene, const Pairing& pairing) {
    turns_.resize(scene.talking.size());
    std::vector<std::pair<double, std::size_t>> holders;  // When each began, and their microphone.
    for (std::size_t microphone = 0; microphone < turns_.size(); ++microphone) {
        std::optional<Stretch>& turn = turns_[microphone];
        if (turn && scene.time_s - turn->end_s > longest_pause_s) turn.reset();
        if (scene.talking[microphone]) turn = Stretch{turn ? turn->start_s : scene.time_s, scene.time_s};
        if (turn && turn->end_s - turn->start_s >= turn_share * style_.shortest_turn_s) {
            holders.emplace_back(turn->start_s, microphone);
        }
    }
    if (holders.empty()) return;
    std::ranges::sort(holders, std::greater());
    if (holders.size() > 1) {
        const double both_until_s = std::min(turns_[holders[0].second]->end_s, turns_[holders[1].second]->end_s);
        if (both_until_s - holders[0].first >= style_.shortest_turn_s) wish_ = {{}, CutReason::crosstalk};
        return;
    }
    wish_ = {};
    for (const Pairing::Shot& shot : pairing.shots) {
        if (shot.microphone == holders[0].second) wish_.cameras.push_back(shot.camera);
    }
    if (!wish_.cameras.empty()) wish_.reason = CutReason::talker;
}

Cut LiveDirector::choose(const Scene& scene, const Pairing& pairing) const {
    const double now_s = scene.time_s;
    const auto records = [&](std::optional<std::size_t> camera) {
        return camera && *camera < scene.recording.size() && scene.recording[*camera];
    };
    if (is_taken_ && (!taken_ || records(taken_))) return {now_s, now_s, taken_, CutReason::key};
    const Cut running = cuts_.empty() ? Cut{} : cuts_.back();
    const double age_s = now_s - running.start_s;
    if (records(running.camera) && age_s < style_.shortest_shot_s && running.reason != CutReason::key) return running;

    std::vector<std::optional<std::size_t>> choices(wish_.cameras.begin(), wish_.cameras.end());
    choices.insert(choices.end(), {pairing.wide, running.camera});
    for (std::size_t camera = 0; camera < scene.recording.size(); ++camera) choices.emplace_back(camera);
    const auto best = std::ranges::find_if(choices, records);
    if (best == choices.end()) return {now_s, now_s, std::nullopt, CutReason::gap};
    if (*best == running.camera && age_s >= style_.longest_shot_s) {
        const auto other =
            std::ranges::find_if(choices, [&](auto camera) { return camera != *best && records(camera); });
        if (other != choices.end()) return {now_s, now_s, *other, CutReason::variety};
    }
    const bool is_denied = !wish_.cameras.empty() && *best != wish_.cameras.front();
    return {now_s, now_s, *best, is_denied ? CutReason::gap : wish_.reason};
}

std::optional<std::size_t> LiveDirector::direct(const Scene& scene, const Pairing& pairing) {
    listen(scene, pairing);
    const Cut cut = choose(scene, pairing);
    if (!cuts_.empty()) cuts_.back().end_s = scene.time_s;
    if (cuts_.empty() || cut.camera != cuts_.back().camera) cuts_.push_back(cut);
    return cut.camera;
}

}  // namespace fieldloom::room
