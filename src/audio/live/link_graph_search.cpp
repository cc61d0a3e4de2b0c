#include <algorithm>
#include <cmath>
#include <utility>

#include "fieldloom/audio/live/call_code.hpp"
#include "fieldloom/audio/live/link_graph.hpp"
#include "fieldloom/audio/live/link_search.hpp"
#include "fieldloom/audio/sync/groups.hpp"

namespace fieldloom::audio {
namespace {

/// A source that has just come is looked for four times a second, and one that shares nothing once a second.
constexpr int eager_searches = 16;
constexpr double head_start_for_calls_s = 4;
constexpr double listening_s = 2;
constexpr int most_links_per_pair = 2;

bool sounds_lately(const RecentSound& sound, bool steady_counts) {
    return steady_counts ? sound.is_audible(sound.end_s(), 1) : sound.has_sound(sound.end_s(), listening_s);
}

}  // namespace

bool LinkGraph::search(bool calls_come_first) {
    const auto is_due = [&](std::size_t i) { return now_s_ >= sources[i].next_search_s && is_present(i); };
    if (std::ranges::none_of(order_, is_due)) return false;
    const auto hears = [&](std::size_t i) {
        return is_present(i) && (sources[i].setup.loudspeaker || sounds_lately(*sources[i].sound, true));
    };
    const auto plays = std::ranges::find_if(order_, [&](std::size_t i) {
        return sources[i].setup.loudspeaker && is_present(i) && sounds_lately(*sources[i].sound, true);
    });
    const bool calling = plays != order_.end();
    Groups tied(sources.size());
    for (const Edge& edge : edges_) {
        const bool silent_calls = edge.link->call_path() != nullptr && !calling;
        if (edge.link->is_hopeful() && hears(edge.a) && hears(edge.b) && !silent_calls) tied.join(edge.a, edge.b);
    }

    bool has_linked = false;
    const auto tie = [&](std::size_t a, std::size_t b) {
        tied.join(a, b);
        has_linked = true;
    };
    for (const std::size_t i : order_) {
        if (!is_due(i)) continue;
        LiveSource& it = sources[i];
        it.next_search_s = now_s_ + (it.searches < eager_searches ? 0.25 : 1);
        if (it.setup.loudspeaker || !hears(i)) continue;

        const LiveLink* calls = call_link(i);
        const bool lacks_calls = calling && (calls == nullptr || !calls->is_hopeful());
        if (lacks_calls && search_calls(i, *plays)) tie(i, *plays);

        // Only a steady sound that both hear, such as a fan, locks without standing out. It gets fewer looks.
        const bool steady_counts = !has_links(i) && it.searches % 2 == 1;
        const bool too_early = calls_come_first && it.sound->end_s() - it.sound->first_s() < head_start_for_calls_s;
        std::vector<std::size_t> partners;
        for (const std::size_t other : order_) {
            if (sources[other].setup.loudspeaker || !hears(other)) continue;
            if (partners.empty() && tied.together(other, i)) break;
            if (!tied.together(other, i)) partners.push_back(other);
        }
        it.searches = lacks_calls || !partners.empty() ? it.searches + 1 : 0;
        if (too_early || partners.empty() || !sounds_lately(*it.sound, steady_counts)) continue;

        // The surest source every time, and the others in turn. Calls all have one outline, which would mislead.
        const auto try_with = [&](std::size_t partner) {
            const bool loose = it.setup.stamps != Stamps::driver || sources[partner].setup.stamps != Stamps::driver;
            const bool anywhere = !calling && (loose || it.searches % 4 == 3);
            const bool found =
                sounds_lately(*sources[partner].sound, steady_counts) && search_pair(partner, i, anywhere);
            if (found) tie(partner, i);
            return found;
        };
        if (!try_with(partners.front()) && partners.size() > 1)
            try_with(partners[1 + it.searches % (partners.size() - 1)]);
    }
    return has_linked;
}

bool LinkGraph::search_calls(std::size_t source, std::size_t loudspeaker) {
    const RecentSound& heard = *sources[source].sound;
    const RecentSound& played = *sources[loudspeaker].sound;
    std::vector<float> samples(static_cast<std::size_t>(listening_s * analysis_rate));
    const double from_s = heard.end_s() - listening_s;
    heard.read(std::llround(from_s * analysis_rate), samples);
    std::optional<HeardCall> call = std::exchange(sources[source].report, std::nullopt);
    if (call) call->heard_s += heard.shift_s();
    for (const HeardCall& own : decode_calls(samples, static_cast<int>(analysis_rate), call_key_)) {
        call = {from_s + own.heard_s, own.call_s};
    }

    Lock expected = believed(source, loudspeaker);
    if (call) {
        constexpr double code_period_s = 1.0 * call_code::slots * call_code::slot_ticks / call_code::ticks_per_s;
        const double age_s = std::remainder(played.end_s() - played.shift_s() - call->call_s, code_period_s);
        expected = {call->heard_s, played.end_s() - age_s - call->heard_s, expected.rate};
    } else if (sources[source].setup.stamps != Stamps::driver) {
        return false;  // Another call's slur could pass for the one that the timestamps point at.
    }
    auto link = find_link_near(heard, played, expected, true);
    if (!link) return false;
    link->allow_for_flight(sources[source].setup.call_flight_s);
    add_link(source, loudspeaker, source, std::move(link));
    return true;
}

bool LinkGraph::search_pair(std::size_t partner, std::size_t source, bool anywhere) {
    const RecentSound& a = *sources[partner].sound;
    const RecentSound& b = *sources[source].sound;
    const Lock expected = believed(partner, source);
    auto link = find_link_near(a, b, expected, false);
    if (!link && anywhere) link = find_link_anywhere(a, b, expected.rate);
    if (!link) return false;
    add_link(partner, source, source, std::move(link));
    return true;
}

void LinkGraph::add_link(std::size_t a, std::size_t b, std::size_t seeker, std::unique_ptr<LiveLink> link) {
    const auto joins_them = [&](const Edge& edge) { return std::minmax(edge.a, edge.b) == std::minmax(a, b); };
    const Lock clock = believed(a, b);
    if (sources[a].group == sources[b].group && !sources[a].clock.is_shaken() && !sources[b].clock.is_shaken()) {
        const double jump_s = link->clock(clock.a_s).lag_s - clock.lag_s;
        if (std::abs(jump_s) < longest_path_change_s) {
            link->agree_with(clock);
        } else {
            std::erase_if(edges_, joins_them);
            const std::size_t culprit = sources[seeker].setup.reference ? a + b - seeker : seeker;
            break_at(culprit, sources[culprit].sound->end_s() - listening_s, false);
        }
    }
    // The oldest stays: if its talker returns, it undoes whatever error the later ones took over from coasting.
    if (std::ranges::count_if(edges_, joins_them) == most_links_per_pair) {
        edges_.erase(std::find_if(edges_.rbegin(), edges_.rend(), joins_them).base() - 1);
    }
    if (sources[a].setup.stamps != Stamps::driver || sources[b].setup.stamps != Stamps::driver) link->watch_closely();
    edges_.push_back({a, b, std::move(link), now_s_});
}

}  // namespace fieldloom::audio
