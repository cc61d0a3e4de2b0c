#include "fieldloom/audio/live/link_search.hpp"

#include <algorithm>
#include <cmath>

#include "fieldloom/audio/sync/outline_search.hpp"
#include "fieldloom/audio/sync/seed.hpp"

namespace fieldloom::audio {
namespace {

constexpr double longest_look_s = 2.1;
constexpr double usual_drift = 250e-6;

/// How sure a lock must be. The more places are tried, the more chance can fake.
struct Proof {
    double shortest_s;
    float significance;
    int frames;
};
constexpr Proof near_proof{1.1, 7, 2};
constexpr Proof far_proof{1.8, 8, 4};

struct Candidate {
    Seed seed;
    double from_s = 0;
};

Candidate candidate_at(const RecentSound& a, const RecentSound& b, const Lock& expected, const Proof& proof) {
    const double end_s = std::min(a.end_s(), b.end_s() - expected.lag_s);
    const double from_s = std::max({a.first_s(), b.first_s() - expected.lag_s, end_s - longest_look_s});
    if (end_s - from_s < proof.shortest_s) return {};
    Seed seed = find_seed(a, b, from_s, end_s, expected.lag_s);
    // A stretch tells the rate only to about two lags over its length, and a brief sound in it not at all.
    if (std::abs(seed.lock.rate - expected.rate) < 170e-6 / (end_s - from_s) ||
        (std::abs(seed.lock.rate) > usual_drift && seed.significance < 12)) {
        seed.lock.rate = expected.rate;
    }
    return {seed, from_s};
}

std::unique_ptr<LiveLink> follow(const RecentSound& a, const RecentSound& b, const Candidate& candidate,
                                 const Proof& proof, bool hears_calls) {
    if (!(candidate.seed.significance >= proof.significance)) return nullptr;
    auto link = std::make_unique<LiveLink>(a, b, candidate.seed, candidate.from_s, hears_calls);
    const bool jumped = link->advance(candidate.seed.lock).has_value();
    return !jumped && link->frames_found() >= proof.frames && link->missed_s() < 2.5 * hop_s ? std::move(link)
                                                                                             : nullptr;
}

Outline outline_of(const RecentSound& sound) {
    std::vector<float> samples(std::llround((sound.end_s() - sound.first_s()) * analysis_rate));
    sound.read(std::llround(sound.first_s() * analysis_rate), samples);
    OutlineBuilder builder;
    builder.append(samples);
    return builder.finish();
}

}  // namespace

std::unique_ptr<LiveLink> find_link_near(const RecentSound& a, const RecentSound& b, const Lock& expected,
                                         bool hears_calls) {
    return follow(a, b, candidate_at(a, b, expected, near_proof), near_proof, hears_calls);
}

std::unique_ptr<LiveLink> find_link_anywhere(const RecentSound& a, const RecentSound& b, double rate) {
    if (std::min(a.end_s() - a.first_s(), b.end_s() - b.first_s()) < far_proof.shortest_s) return nullptr;
    const Outline a_outline = outline_of(a);
    const Outline b_outline = outline_of(b);
    // Whichever runs behind, its last seconds are somewhere in the other.
    std::vector<Resemblance> places;
    const auto look = [&](const Outline& probed, const Outline& searched, double sign) {
        const double end_s = static_cast<double>(probed.onsets.size()) / Outline::steps_per_second;
        const ProbePattern pattern(probed, {std::max(0.0, end_s - longest_look_s), end_s});
        for (const Resemblance& found : OutlineIndex(searched).search(pattern)) {
            places.push_back({sign * found.lag_s + b.first_s() - a.first_s(), found.score});
        }
    };
    look(a_outline, b_outline, 1);
    look(b_outline, a_outline, -1);
    std::ranges::sort(places, std::greater{}, &Resemblance::score);
    places.resize(std::min<std::size_t>(places.size(), 4));
    Candidate best;
    for (const Resemblance& place : places) {
        if (place.score < std::max(0.35F, 0.8F * places.front().score)) break;
        const Candidate candidate = candidate_at(a, b, {0, place.lag_s, rate}, far_proof);
        if (candidate.seed.significance > best.seed.significance) best = candidate;
    }
    return follow(a, b, best, far_proof, false);
}

}  // namespace fieldloom::audio
