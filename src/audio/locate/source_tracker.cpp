#include "fieldloom/audio/locate/source_tracker.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::audio {
namespace {

constexpr double memory_s = 6;
constexpr double fading_s = 2;
constexpr std::size_t most_peaks = 6;
constexpr std::size_t most_tracks = 64;
// Distances are squares, in kernel widths.
constexpr double on_top = 0.3 * 0.3;
constexpr double on_peak = 2 * 2;
constexpr double farthest = 4 * 4;
constexpr double same_source = 4.5 * 4.5;
constexpr double surround = 2.5 * 2.5;
constexpr double first_evidence = 0.3;
constexpr double least_contrast = 5.5;
/// Of the strongest source's weight. A talker's echo off a table is as steady as the talker, but far weaker.
constexpr double least_share = 0.03;
constexpr double together_s = 0.15;
constexpr double just_after_s = 1;

}  // namespace

double SourceTracker::Peak::confidence() const {
    return (1 - std::exp(-evidence)) * contrast / (contrast + 2);
}

/// Given time, an echo stands out once by chance. But it stays faint, and hardly ever sounds without a stronger source.
bool SourceTracker::Track::is_echo() const {
    if (steps_echoing >= std::max(2.0, steps / 4)) return true;
    return steps >= 10 && steps_outdone >= 0.8 * steps && confidence_sum < 0.6 * steps;
}

/// The place that it gives is one step of mean shift further.
SourceTracker::Peak SourceTracker::measure(glm::dvec3 place) const {
    Peak peak;
    glm::dvec3 pull(0);
    for (const Kept& kept : votes_) {
        if (glm::dot(kept.vote.place - place, kept.vote.place - place) > kept.reach) continue;
        const glm::dvec3 scaled = kept.vote.precision * (kept.vote.place - place);
        const auto distance = static_cast<float>(glm::dot(kept.vote.place - place, scaled));
        if (distance > farthest) continue;
        const double kernel = std::exp(-distance / 2);
        const double weight = kept.weight * kernel;
        peak.weight += weight;
        peak.evidence += kept.vote.evidence * kernel;
        peak.precision += kept.vote.precision * weight;
        pull += scaled * weight;
        if (kept.is_fresh && distance < on_peak) peak.fresh_weight += weight;
    }
    if (peak.weight == 0) return {.place = place};
    peak.place = place + glm::inverse(peak.precision) * pull;
    peak.precision /= peak.weight;
    return peak;
}

double SourceTracker::contrast_of(const Peak& peak) const {
    double wide_weight = 0;
    for (const Kept& kept : votes_) {
        const glm::dvec3 way = kept.vote.place - peak.place;
        const auto distance = static_cast<float>(glm::dot(way, kept.vote.precision * way));
        if (distance <= 9 * surround)
            wide_weight += kept.weight * std::exp(-distance / static_cast<float>(2 * surround));
    }
    return peak.weight * (surround - 1) / std::max(wide_weight - peak.weight, 0.01 * peak.weight);
}

/// A climb that comes near one of `found` goes no further, and gives that.
SourceTracker::Peak SourceTracker::climb(glm::dvec3 place, std::span<const Peak> found) const {
    Peak peak;
    for (int round = 0; round < 20; ++round) {
        for (const Peak& other : found) {
            if (core::quadratic_form(other.precision, other.place - place) < on_peak) return other;
        }
        peak = measure(place);
        if (core::quadratic_form(peak.precision, peak.place - place) < 1e-3) break;
        place = peak.place;
    }
    return peak;
}

std::vector<SourceTracker::Peak> SourceTracker::fresh_peaks(std::span<const Vote> fresh) const {
    std::vector<Vote> seeds(fresh.begin(), fresh.end());
    std::vector<Peak> peaks;
    for (std::size_t tries = 0; tries < most_peaks && !seeds.empty(); ++tries) {
        const Vote seed = std::ranges::max(seeds, {}, &Vote::weight);
        // Beside a known source the climb would end on it, and is far shorter from there.
        const auto known = std::ranges::find_if(tracks_, [&](const Track& track) {
            return track.is_sure && core::quadratic_form(seed.precision, track.place - seed.place) < on_peak;
        });
        const Peak peak = climb(known != tracks_.end() ? known->place : seed.place, peaks);
        const auto is_near = [&](glm::dvec3 a, glm::dvec3 b) {
            return core::quadratic_form(seed.precision, a - b) < on_peak;
        };
        std::erase_if(seeds,
                      [&](const Vote& v) { return is_near(v.place, seed.place) || is_near(v.place, peak.place); });
        const bool is_known = std::ranges::any_of(peaks, [&](const Peak& p) { return is_near(p.place, peak.place); });
        if (!is_known && peak.fresh_weight > 0 && peak.evidence >= first_evidence) peaks.push_back(peak);
    }
    std::ranges::sort(peaks, std::greater(), &Peak::weight);
    return peaks;
}

/// Null for a foothill of a known source.
SourceTracker::Track* SourceTracker::track_for(const Peak& peak, double time_s) {
    const auto distance = [&](const Track& track) {
        return core::quadratic_form(peak.precision, track.place - peak.place);
    };
    // A doubtful track must not come between a source and its number.
    const auto nearest = std::ranges::min_element(tracks_, {}, [&](const Track& track) {
        return distance(track) - (track.is_sure && distance(track) < same_source ? same_source : 0);
    });
    if (nearest != tracks_.end() && distance(*nearest) < same_source) {
        const bool is_foothill = nearest->heard_s == time_s ||
                                 (distance(*nearest) > on_top && measure(nearest->place).weight > 1.5 * peak.weight);
        return is_foothill ? nullptr : &*nearest;
    }
    if (tracks_.size() == most_tracks) {
        tracks_.erase(
            std::ranges::min_element(tracks_, {}, [](const Track& t) { return std::pair(t.is_sure, t.heard_s); }));
    }
    return &tracks_.emplace_back(Track{.source = next_source_++});
}

std::vector<SourceTracker::Heard> SourceTracker::step(double time_s, std::span<const Vote> fresh) {
    std::erase_if(votes_, [&](const Kept& kept) { return kept.vote.time_s < time_s - memory_s; });
    std::erase_if(tracks_, [&](const Track& track) { return !track.is_sure && track.heard_s < time_s - memory_s; });
    if (fresh.empty()) return {};
    for (Kept& kept : votes_) kept.is_fresh = false;
    for (const Vote& vote : fresh) {
        votes_.push_back({vote, farthest / core::principal_axes(vote.precision).variances.z});
    }
    double all_weight = 0;
    for (Kept& kept : votes_) {
        kept.weight = kept.vote.weight * std::exp(static_cast<float>((kept.vote.time_s - time_s) / fading_s));
        all_weight += kept.weight;
    }
    std::vector<Heard> heard;
    for (Peak& peak : fresh_peaks(fresh)) {
        Track* track = track_for(peak, time_s);
        if (track == nullptr) continue;
        peak.contrast = contrast_of(peak);
        track->place = peak.place;
        track->heard_s = time_s;
        track->weight = peak.weight;
        track->steps += 1;
        track->steps_outdone += std::ranges::any_of(tracks_, [&](const Track& other) {
            return other.heard_s > time_s - together_s && other.weight > peak.weight;
        });
        track->steps_echoing += array_.is_wide() && std::ranges::any_of(tracks_, [&](const Track& other) {
                                    return other.is_sure && other.heard_s > time_s - just_after_s &&
                                           may_echo(array_, peak.place, other.place);
                                });
        track->confidence_sum += peak.confidence();
        track->is_sure |=
            peak.evidence >= 1 && peak.contrast >= least_contrast && peak.weight >= least_share / 3 * all_weight;
        heard.push_back({track->source, peak, track->is_sure && !track->is_echo()});
    }
    return heard;
}

}  // namespace fieldloom::audio
