#include "fieldloom/audio/sync/joint_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

namespace fieldloom::audio {
namespace {

constexpr int unreached = -1;

/// How many links lie between each input and the reference.
std::vector<int> distances(std::size_t count, std::span<const Link> links, std::size_t reference) {
    std::vector<int> distance(count, unreached);
    distance[reference] = 0;
    for (int ring = 0; std::ranges::count(distance, ring) > 0; ++ring) {
        for (const Link& link : links) {
            if (distance[link.a] == ring && distance[link.b] == unreached) distance[link.b] = ring + 1;
            if (distance[link.b] == ring && distance[link.a] == unreached) distance[link.a] = ring + 1;
        }
    }
    return distance;
}

/// A clock may bend as much as any link toward the reference shows, and as the clock at that link's other end does.
std::vector<ClockModel> clock_models(std::span<const Link> links, const Blame& blame,
                                     const std::vector<int>& distance) {
    std::vector<ClockModel> models(distance.size());
    for (std::size_t i = 0; i < models.size(); ++i) {
        models[i].fixed = distance[i] <= 0;
        for (const Cut& cut : blame.cuts[i]) models[i].steps_s.push_back(cut.lost_s);
    }
    for (int ring = 1; ring <= *std::ranges::max_element(distance); ++ring) {
        for (const Link& link : links) {
            const auto [near, far] =
                std::minmax(link.a, link.b, [&](auto x, auto y) { return distance[x] < distance[y]; });
            if (distance[far] != ring || distance[near] == ring) continue;
            for (const Wander& wander : {link.study.fit.wander, models[near].wander}) {
                if (wander.variance > models[far].wander.variance) models[far].wander = wander;
            }
        }
    }
    return models;
}

/// One constant of the solution: a path of a link, for as long as nothing unexplained moves it.
struct Constant {
    std::size_t link = 0;
    std::size_t path = 0;
    int frames = 0;
};

void add_ties(std::size_t index, const Link& link, const Blame& blame, std::vector<Tie>& ties,
              std::vector<Constant>& constants) {
    const auto sighting = [&](std::size_t input, double time_s) {
        const auto& cuts = blame.cuts[input];
        const auto segment = std::ranges::upper_bound(cuts, time_s, {}, &Cut::source_s) - cuts.begin();
        return Sighting{input, static_cast<std::size_t>(segment), time_s};
    };
    std::vector<std::size_t> free_steps_before{0};
    for (const bool free : blame.free_steps[index]) {
        free_steps_before.push_back(free_steps_before.back() + (free || blame.loose[index] ? 1 : 0));
    }

    // Links place a cut a little differently. Each epoch keeps the frames that lie in its usual segments.
    const std::vector<Delay>& delays = link.study.delays;
    using Segments = std::pair<std::size_t, std::size_t>;
    std::vector<std::map<Segments, int>> votes(free_steps_before.size());
    for (const Delay& delay : delays) {
        ++votes[delay.epoch][{sighting(link.a, delay.a_s).segment, sighting(link.b, delay.b_s()).segment}];
    }
    std::map<std::tuple<std::size_t, std::size_t, Segments>, std::size_t> known;
    for (std::size_t i = 0; i < delays.size(); ++i) {
        const Delay& delay = delays[i];
        const Sighting a = sighting(link.a, delay.a_s);
        const Sighting b = sighting(link.b, delay.b_s());
        const Segments segments{a.segment, b.segment};
        const auto usual = std::ranges::max_element(votes[delay.epoch], {}, &std::pair<const Segments, int>::second);
        if (!blame.loose[index] && segments != usual->first) continue;
        const auto [entry, is_new] = known.try_emplace(
            {delay.path, free_steps_before[delay.epoch], blame.loose[index] ? segments : Segments{}}, constants.size());
        if (is_new) constants.push_back({index, delay.path});
        ++constants[entry->second].frames;
        ties.push_back({a, b, entry->second, link.study.fit.sigmas_s[i]});
    }
}

struct DirectOffset {
    Difference difference;
    std::size_t talkers = 0;
    bool one_place = true;  ///< All of its talkers give one offset.
};

/// How much later A must lie than B for a link's direct sound to coincide. With several talkers it is their mean,
/// by how long each spoke.
DirectOffset direct_offset(std::size_t index, const Link& link, std::span<const Constant> constants,
                           const ClockSolution& solution) {
    std::vector<double> path_frames(link.study.direct.size());
    for (const Constant& constant : constants)
        path_frames[constant.path] += constant.link == index ? constant.frames : 0;
    const double most_frames = *std::ranges::max_element(path_frames);
    struct Talker {
        double offset_s;
        double sigma_s;
        double weight;
    };
    std::vector<Talker> talkers;
    for (std::size_t i = 0; i < constants.size(); ++i) {
        if (constants[i].link != index || path_frames[constants[i].path] < 0.15 * most_frames) continue;
        const DirectSound& direct = link.study.direct[constants[i].path];
        talkers.push_back(
            {solution.constants_s[i] + direct.delay_s, direct.sigma_s, constants[i].frames / direct.sigma_s});
    }
    double weight = 0;
    double mean_s = 0;
    for (const Talker& talker : talkers) {
        weight += talker.weight;
        mean_s += (talker.offset_s - mean_s) * talker.weight / weight;
    }
    double doubt = 0;
    double spread = 0;
    for (const Talker& talker : talkers) {
        doubt += talker.weight / weight * std::pow(talker.sigma_s, 2);
        spread += talker.weight / weight * std::pow(talker.offset_s - mean_s, 2);
    }
    constexpr double one_place_s = 20e-6;
    return {{link.a, link.b, mean_s, std::sqrt(doubt + spread / 100)},
            talkers.size(),
            spread < doubt + one_place_s * one_place_s};
}

/// For each input, the link on its shortest way to the reference that avoids calls.
std::map<std::size_t, std::size_t> links_toward(std::size_t reference, std::span<const Link> links,
                                                const Blame& blame) {
    std::vector<double> cost(blame.cuts.size(), std::numeric_limits<double>::infinity());
    std::map<std::size_t, std::size_t> way;
    cost[reference] = 0;
    for (bool shortened = true; std::exchange(shortened, false);) {
        for (std::size_t i = 0; i < links.size(); ++i) {
            const Link& link = links[i];
            const bool call = blame.relayed[link.a] || blame.relayed[link.b];
            const double length = (call ? 100 : 1) + 1 / static_cast<double>(link.study.delays.size());
            for (const auto& [from, to] : {std::pair{link.a, link.b}, std::pair{link.b, link.a}}) {
                if (cost[from] + length >= cost[to]) continue;
                cost[to] = cost[from] + length;
                way[to] = i;
                shortened = true;
            }
        }
    }
    return way;
}

/// A link's main path, taken from one of its ends to the other, on the clock of the first.
struct Leg {
    std::size_t to = 0;
    Transfer transfer;
    double constant_s = 0;  ///< The offsets' difference, but for the direct sound's delay in `transfer`.
};

Leg leg_from(std::size_t from, const Link& link, const Difference& difference) {
    const PairStudy& study = link.study;
    const double constant_s = difference.value_s - study.direct[study.fit.main_path].delay_s;
    if (from == link.a) return {link.b, *study.main_transfer, constant_s};
    const double rate = study.fit.lock_at(study.delays[study.delays.size() / 2].a_s, 0).rate;
    return {link.a, study.main_transfer->on_clock_of_b(rate).reversed(), -constant_s};
}

/// Two distant microphones hardly hear the direct sound in common. If one of them also overlaps a near one, the two
/// links together give the other's transfer from that near one, in which it stands out.
std::vector<Difference> across_two_links(std::span<const Link> links, const std::map<std::size_t, std::size_t>& way,
                                         const std::map<std::size_t, DirectOffset>& direct) {
    constexpr double clear_peak_sigma_s = 3e-6;
    const auto is_simple = [&](std::size_t link) {
        return links[link].study.main_transfer && direct.at(link).talkers == 1 && !links[link].study.fit.swaying;
    };
    std::vector<Difference> differences;
    for (const auto& [input, first] : way) {
        const std::size_t middle = links[first].a == input ? links[first].b : links[first].a;
        const auto second = way.find(middle);
        if (second == way.end() || !is_simple(first) || !is_simple(second->second)) continue;
        const Difference& own = direct.at(first).difference;
        const Leg back = leg_from(middle, links[first], own);
        const Leg on = leg_from(middle, links[second->second], direct.at(second->second).difference);
        const DirectSound sound = find_direct_sound(back.transfer.reversed().followed_by(on.transfer), std::nullopt);
        // If the talker had moved between the two overlaps, nothing cancels and the peak is worse.
        if (sound.sigma_s > std::min(clear_peak_sigma_s, own.sigma_s)) continue;
        differences.push_back({input, on.to, on.constant_s - back.constant_s + sound.delay_s, sound.sigma_s});
    }
    return differences;
}

/// What the direct sound says of the inputs' offsets.
std::vector<Difference> offset_differences(std::span<const Link> links, const std::map<std::size_t, std::size_t>& way,
                                           const std::map<std::size_t, DirectOffset>& direct) {
    std::vector<Difference> differences;
    if (std::ranges::all_of(direct, [](const auto& entry) { return entry.second.one_place; })) {
        differences = across_two_links(links, way, direct);
        for (const auto& [link, offset] : direct) differences.push_back(offset.difference);
    } else {
        // With several talkers no offsets satisfy every link, and a compromise would move with each device added.
        for (const auto& [input, link] : way) differences.push_back(direct.at(link).difference);
    }
    return differences;
}

TimeMap draw_map(const ClockCurve& curve, double offset_s, std::span<const Cut> cuts, double duration_s) {
    constexpr double shortest_s = 1e-4;
    TimeMap map;
    for (std::size_t segment = 0; segment <= cuts.size(); ++segment) {
        const double from_s = segment == 0 ? 0 : std::clamp(cuts[segment - 1].source_s, 0.0, duration_s);
        const double to_s = segment == cuts.size() ? duration_s : std::clamp(cuts[segment].source_s, 0.0, duration_s);
        if (to_s - from_s < shortest_s) continue;
        auto& anchors = map.segments.emplace_back().anchors;
        const auto add = [&](double at_s) {
            anchors.push_back({at_s, at_s + curve.correction_s(at_s, segment) + offset_s});
        };
        add(from_s);
        for (std::size_t knot = 1; knot + 1 < curve.knots_s.size(); ++knot) {
            const double at_s = curve.first_s + static_cast<double>(knot) * curve.knot_s;
            if (at_s > from_s + shortest_s && at_s < to_s - shortest_s) add(at_s);
        }
        add(to_s);
    }
    return map;
}

}  // namespace

std::vector<FittedMap> fit_jointly(std::span<const SyncInput> inputs, std::span<const Link> links, const Blame& blame,
                                   std::size_t reference) {
    const std::vector<int> distance = distances(inputs.size(), links, reference);
    std::vector<Tie> ties;
    std::vector<Constant> constants;
    for (std::size_t i = 0; i < links.size(); ++i) {
        if (distance[links[i].a] != unreached) add_ties(i, links[i], blame, ties, constants);
    }
    std::vector<FittedMap> fitted(inputs.size());
    if (ties.empty()) {
        fitted[reference].map = TimeMap::shifted(0, inputs[reference].track->duration_s());
        return fitted;
    }
    const ClockSolution solution = solve_clocks(clock_models(links, blame, distance), ties);

    std::map<std::size_t, DirectOffset> direct;
    for (std::size_t i = 0; i < links.size(); ++i) {
        if (distance[links[i].a] != unreached) direct[i] = direct_offset(i, links[i], constants, solution);
    }
    const auto differences = offset_differences(links, links_toward(reference, links, blame), direct);
    const std::vector<Offset> offsets = solve_offsets(inputs.size(), differences, reference);

    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (distance[i] == unreached) continue;
        const ClockCurve& curve = solution.curves[i];
        const double duration_s = inputs[i].track->duration_s();
        // Doubt in the rate grows on past the measured part.
        const double measured_s = curve.knot_s * static_cast<double>(curve.knots_s.size() - 1);
        const double reach =
            2 * std::max({0.0, curve.first_s, duration_s - curve.first_s - measured_s}) / measured_s + 1;
        fitted[i] = {draw_map(curve, offsets[i].value_s, blame.cuts[i], duration_s),
                     i == reference ? 0 : std::hypot(curve.sigma_s * reach, offsets[i].sigma_s)};
    }
    return fitted;
}

}  // namespace fieldloom::audio
