#include "fieldloom/audio/sync/cuts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace fieldloom::audio {
namespace {

constexpr double least_call_jump_s = 0.02;
constexpr double widest_call_range_s = 0.6;

/// A step as one of its two devices saw it, in that device's time.
struct Side {
    std::size_t input = 0;
    double from_s = 0;  ///< It happened between these two.
    double to_s = 0;
    double splice_s = 0;
};

/// What is left of a step after the cuts already known.
struct OpenStep {
    std::size_t index = 0;
    double size_s = 0;  ///< Signed as Step::size_s.
    Side a;
    Side b;

    const Side& loser() const { return size_s > 0 ? a : b; }
    const Side& gainer() const { return size_s > 0 ? b : a; }
};

struct Swing {
    double range_s = 0;
    double travel_s = 0;

    /// In a room without echoes, talkers who take turns look like jumps to and fro.
    bool is_talkers() const { return range_s < longest_path_change_s && travel_s > 1.9 * range_s; }
};

Swing swing_of(const std::vector<OpenStep>& steps) {
    double level_s = 0;
    double low_s = 0;
    double high_s = 0;
    double travel_s = 0;
    for (const OpenStep& step : steps) {
        level_s += step.size_s;
        travel_s += std::abs(step.size_s);
        low_s = std::min(low_s, level_s);
        high_s = std::max(high_s, level_s);
    }
    return {high_s - low_s, travel_s};
}

bool are_call_sized(const std::vector<OpenStep>& steps) {
    const auto large = [](const OpenStep& step) { return std::abs(step.size_s) >= least_call_jump_s; };
    return 2 * std::ranges::count_if(steps, large) >= std::ssize(steps) &&
           swing_of(steps).range_s < widest_call_range_s;
}

/// The end of a run of digital silence of about `length_s` around `near_s`.
std::optional<double> inserted_silence_end_s(const Signal& signal, double near_s, double length_s) {
    constexpr double reach_s = 1;
    constexpr double longest_s = 600;
    if (length_s > longest_s) return std::nullopt;
    const std::int64_t first = std::llround((near_s - reach_s) * analysis_rate);
    std::vector<float> samples(static_cast<std::size_t>((length_s + 2 * reach_s) * analysis_rate));
    signal.read(first, samples);
    const auto silent = [](float sample) { return std::abs(sample) < 1e-7F; };
    for (auto start = samples.begin(); (start = std::find_if(start, samples.end(), silent)) != samples.end();) {
        const auto end = std::find_if_not(start, samples.end(), silent);
        constexpr double ringing_s = 32 / analysis_rate;  // The analysis filter's, into both ends.
        const double run_s = static_cast<double>(end - start) / analysis_rate + ringing_s;
        if (end - start > 8 && std::abs(run_s - length_s) < 1e-3 + 0.1 * length_s) {
            return static_cast<double>(first + (end - samples.begin())) / analysis_rate + ringing_s / 2;
        }
        start = end;
    }
    return std::nullopt;
}

class Judge {
public:
    Judge(std::span<const SyncInput> inputs, std::span<const Link> links, std::vector<bool> known_calls)
        : inputs_(inputs), links_(links) {
        blame_.cuts.resize(inputs.size());
        blame_.relayed = std::move(known_calls);
        blame_.loose.resize(links.size());
        for (const Link& link : links) blame_.free_steps.emplace_back(link.study.steps.size());
    }

    Blame decide(std::optional<std::size_t> reference) {
        // Links that cannot be calls go first, and among them those that saw most.
        std::vector<std::size_t> order(links_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) {
            return std::pair{!narrowband(links_[i].a) && !narrowband(links_[i].b), links_[i].study.delays.size()};
        });
        std::vector<std::size_t> elastic;
        std::vector<bool> firmly_held(inputs_.size());
        for (const std::size_t i : order) {
            const std::vector<OpenStep> steps = open_steps(i);
            if (is_elastic(i, steps)) {
                elastic.push_back(i);
                continue;
            }
            firmly_held[links_[i].a] = firmly_held[links_[i].b] = true;
            const bool talkers = swing_of(steps).is_talkers();
            for (const OpenStep& step : steps) {
                if (talkers) {
                    blame_.free_steps[i][step.index] = true;
                } else if (const auto end_s = inserted_end_s(step)) {
                    add_cut(step.gainer().input, {*end_s, -std::abs(step.size_s)});
                } else {
                    add_cut(step.loser().input, {step.loser().splice_s, std::abs(step.size_s)});
                }
            }
        }
        if (reference) firmly_held[*reference] = true;
        for (const std::size_t i : elastic) follow_or_loosen(i, elastic, firmly_held);
        return std::move(blame_);
    }

private:
    const AnalysisTrack& track(std::size_t input) const { return *inputs_[input].track; }
    bool narrowband(std::size_t input) const { return track(input).outline().narrowband; }

    void add_cut(std::size_t input, const Cut& cut) {
        auto& cuts = blame_.cuts[input];
        cuts.insert(std::ranges::upper_bound(cuts, cut.source_s, {}, &Cut::source_s), cut);
    }

    std::optional<double> inserted_end_s(const OpenStep& step) const {
        return inserted_silence_end_s(track(step.gainer().input), step.gainer().splice_s, std::abs(step.size_s));
    }

    double lost_within(const Side& side) const {
        double lost_s = 0;
        for (const Cut& cut : blame_.cuts[side.input]) {
            lost_s += cut.source_s >= side.from_s && cut.source_s <= side.to_s ? cut.lost_s : 0;
        }
        return lost_s;
    }

    std::vector<OpenStep> open_steps(std::size_t index) {
        const Link& link = links_[index];
        std::vector<OpenStep> open;
        for (std::size_t i = 0; i < link.study.steps.size(); ++i) {
            const Step& step = link.study.steps[i];
            const double from_s = step.earliest_s;
            const double to_s = step.latest_s;
            const auto b_s = [&](double a_s, std::size_t epoch) { return link.study.fit.lock_at(a_s, epoch).b_s(); };
            OpenStep rest{i,
                          step.size_s,
                          {link.a, from_s, to_s, step.splice_s},
                          {link.b, b_s(from_s, i), b_s(to_s, i + 1), b_s(step.splice_s, i)}};
            const double known_s = lost_within(rest.a) - lost_within(rest.b);
            rest.size_s -= known_s;
            // Over a long silence a clock may have wandered this far, and a talker further.
            const double doubt_s =
                link.study.fit.swaying ? 1.8e-3 + 20e-6 * (to_s - from_s) : 0.5e-3 + 3e-6 * (to_s - from_s);
            if (std::abs(rest.size_s) > doubt_s + 2e-3 * std::abs(known_s)) {
                open.push_back(rest);
            } else if (known_s == 0) {
                blame_.free_steps[index][i] = true;
            }
        }
        return open;
    }

    /// Whether another link heard this device run on unbroken through the step.
    bool has_alibi(const Side& side, std::size_t accuser) const {
        for (std::size_t i = 0; i < links_.size(); ++i) {
            const Link& link = links_[i];
            if (i == accuser || (link.a != side.input && link.b != side.input)) continue;
            const auto own_s = [&](const Delay& delay) { return link.a == side.input ? delay.a_s : delay.b_s(); };
            const auto& delays = link.study.delays;
            const auto before = std::ranges::lower_bound(delays, side.from_s - hop_s, {}, own_s);
            const auto after = std::ranges::upper_bound(delays, side.to_s + hop_s, {}, own_s);
            if (before != delays.begin() && after != delays.end() && before[-1].epoch == after->epoch) return true;
        }
        return false;
    }

    /// Whether the link's delay itself jumps, with nothing lost by either device.
    bool is_elastic(std::size_t index, const std::vector<OpenStep>& steps) const {
        const Link& link = links_[index];
        if (!steps.empty() && (blame_.relayed[link.a] || blame_.relayed[link.b])) return true;
        const Swing swing = swing_of(steps);
        const bool call_sized = !steps.empty() && are_call_sized(steps);
        if (call_sized && steps.size() >= 6 && swing.travel_s > 3 * swing.range_s) return true;
        if (swing.is_talkers()) return false;
        const auto unlikely_loss = [&](const OpenStep& step) {
            const bool thinner = narrowband(step.gainer().input) && !narrowband(step.loser().input);
            const bool over_a_call = call_sized && (thinner || link.study.steps[step.index].replayed);
            return over_a_call || (has_alibi(step.loser(), index) && !inserted_end_s(step));
        };
        const auto unlikely = std::ranges::count_if(steps, unlikely_loss);
        return 5 * unlikely > std::ssize(steps);
    }

    int steps_with_sound(const Link& link, bool of_a) const {
        const auto own_s = [&](const Delay& delay) { return of_a ? delay.a_s : delay.b_s(); };
        const auto& sounding = track(of_a ? link.a : link.b).outline().sounding;
        const auto step_of = [&](const Delay& delay) {
            return sounding.begin() + std::clamp<std::int64_t>(std::llround(own_s(delay) * Outline::steps_per_second),
                                                               0, std::ssize(sounding));
        };
        return static_cast<int>(
            std::count(step_of(link.study.delays.front()), step_of(link.study.delays.back()), true));
    }

    /// A call is cut to follow the link on which it heard most, unless something steady holds it already.
    void follow_or_loosen(std::size_t index, const std::vector<std::size_t>& elastic, std::vector<bool>& firmly_held) {
        const Link& link = links_[index];
        // A call is the narrower in band, is in more such links, or else is the one that carries both sides.
        const auto suspicion = [&](std::size_t input) {
            const auto involves = [&](std::size_t i) { return links_[i].a == input || links_[i].b == input; };
            return std::tuple{bool{blame_.relayed[input]}, narrowband(input), std::ranges::count_if(elastic, involves),
                              steps_with_sound(link, input == link.a)};
        };
        const std::size_t call = suspicion(link.a) > suspicion(link.b) ? link.a : link.b;
        const std::vector<OpenStep> steps = open_steps(index);
        if (!steps.empty() && are_call_sized(steps)) blame_.relayed[call] = true;
        if (firmly_held[call]) {
            blame_.loose[index] = !steps.empty() || !blame_.cuts[call].empty();
            return;
        }
        firmly_held[call] = true;
        for (const OpenStep& step : steps) {
            const double size_s = std::abs(step.size_s);
            add_cut(call, step.loser().input == call ? Cut{step.loser().splice_s, size_s}
                                                     : Cut{step.gainer().splice_s + size_s, -size_s});
        }
    }

    std::span<const SyncInput> inputs_;
    std::span<const Link> links_;
    Blame blame_;
};

}  // namespace

Blame blame_steps(std::span<const SyncInput> inputs, std::span<const Link> links,
                  std::optional<std::size_t> reference) {
    // One link can give a call away while another, with only a jump or two, looks like a dropout.
    const Blame first = Judge(inputs, links, std::vector<bool>(inputs.size())).decide(reference);
    return Judge(inputs, links, first.relayed).decide(reference);
}

}  // namespace fieldloom::audio
