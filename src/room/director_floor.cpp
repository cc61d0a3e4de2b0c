#include "fieldloom/room/director_floor.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace fieldloom::room {
namespace {

std::vector<audio::Speech> join_into_turns(std::span<const audio::Speech> speech, double shortest_turn_s) {
    constexpr double longest_pause_s = 0.8;
    std::vector<audio::Speech> turns;
    std::map<std::size_t, std::size_t> latest_turn;
    for (const audio::Speech& said : speech) {
        const auto latest = latest_turn.find(said.microphone);
        if (latest != latest_turn.end() && said.start_s - turns[latest->second].end_s <= longest_pause_s) {
            turns[latest->second].end_s = std::max(turns[latest->second].end_s, said.end_s);
        } else {
            latest_turn[said.microphone] = turns.size();
            turns.push_back(said);
        }
    }
    std::erase_if(turns, [&](const audio::Speech& turn) { return turn.end_s - turn.start_s < shortest_turn_s; });
    return turns;
}

}  // namespace

std::vector<Floor> follow_floor(std::span<const audio::Speech> speech, double shortest_turn_s) {
    const std::vector<audio::Speech> turns = join_into_turns(speech, shortest_turn_s);
    std::set<double> changes;
    for (const audio::Speech& turn : turns) changes.insert({turn.start_s, turn.end_s});

    std::vector<Floor> floors;
    std::vector<audio::Speech> running;
    auto next = turns.begin();
    for (const double time_s : changes) {
        for (; next != turns.end() && next->start_s <= time_s; ++next) running.push_back(*next);
        std::erase_if(running, [&](const audio::Speech& turn) { return turn.end_s <= time_s; });
        if (!floors.empty()) floors.back().stretch.end_s = time_s;
        floors.push_back({{time_s, time_s}, static_cast<int>(running.size())});
        if (!running.empty())
            floors.back().microphone = std::ranges::max(running, {}, &audio::Speech::end_s).microphone;
    }
    if (!floors.empty()) floors.pop_back();
    return floors;
}

}  // namespace fieldloom::room
