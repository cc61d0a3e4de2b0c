#include "fieldloom/audio/mix/leveller.hpp"

#include <bitset>

#include "fieldloom/audio/mix/hearing.hpp"
#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

constexpr int most_boost_db = 15;
constexpr int most_cut_db = 30;
constexpr int level_count = most_boost_db + most_cut_db + 1;
/// In squared decibels times seconds. A step there and back pays for 3 s that are 6 dB off.
constexpr float step_cost = 55;
/// Nobody hears a step made while another talks. There and back, it pays for 5 s that are 1.5 dB off.
constexpr float step_cost_between_turns = 6;
/// A phrase counts as no quieter than this, so that the faint end of a sentence is never worth a step.
constexpr float quietest_error_db = -7;

/// The Viterbi path over whole decibels above `lowest_db`: the least squared error plus a cost for each step.
std::vector<int> fit_steps(std::span<const Phrase> phrases, float lowest_db) {
    struct Choice {
        int best_before;
        std::bitset<level_count> stepped;
    };
    std::vector<Choice> choices;
    std::array<double, level_count> cost{};
    const auto cheapest = [&] { return static_cast<int>(std::ranges::min_element(cost) - cost.begin()); };
    for (const Phrase& phrase : phrases) {
        Choice& choice = choices.emplace_back(Choice{cheapest()});
        const double after_step = cost[choice.best_before] + (phrase.opens_turn ? step_cost_between_turns : step_cost);
        for (int level = 0; level < level_count; ++level) {
            const float error_db = std::max(quietest_error_db, phrase.loudness_db - (lowest_db + level));
            choice.stepped[level] = after_step < cost[level];
            cost[level] = std::min(cost[level], after_step) + phrase.weight_s * error_db * error_db;
        }
    }
    std::vector<int> path(phrases.size());
    int level = cheapest();
    for (std::size_t i = phrases.size(); i-- > 0;) {
        path[i] = level;
        if (choices[i].stepped[level]) level = choices[i].best_before;
    }
    return path;
}

float usual_loudness_db(std::span<const Phrase> phrases) {
    std::vector<float> values;
    for (const Phrase& phrase : phrases) {
        values.insert(values.end(), 1 + static_cast<std::size_t>(10 * phrase.weight_s), phrase.loudness_db);
    }
    return quantile(std::move(values), 0.5);
}

}  // namespace

std::vector<float> steady_loudness_db(std::span<const Phrase> phrases) {
    if (phrases.empty()) return {};
    const float lowest_db = usual_loudness_db(phrases) - most_boost_db;
    const std::vector<int> path = fit_steps(phrases, lowest_db);
    std::vector<float> steady;
    for (std::size_t end = 0; end < phrases.size();) {
        double energy = 0;
        double seconds = 0;
        for (const int level = path[end]; end < phrases.size() && path[end] == level; ++end) {
            energy += phrases[end].weight_s * db_to_power(phrases[end].loudness_db);
            seconds += phrases[end].weight_s;
        }
        steady.resize(end, std::max(lowest_db, power_to_db(energy / seconds)));
    }
    return steady;
}

}  // namespace fieldloom::audio
