#include "fieldloom/audio/sync/outline_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fieldloom::audio {
namespace {

constexpr auto probe_steps = static_cast<std::int64_t>(Probe::longest_s * Outline::steps_per_second);
constexpr std::int64_t block_steps = 4096;
constexpr std::int64_t block_hop = block_steps - probe_steps;
constexpr std::size_t block_bins = block_steps / 2 + 1;
/// Unrelated speech correlates to about 1.3 over the root of the steps compared; a match must beat that twice.
constexpr float chance_score = 1.3F;
constexpr std::int64_t peak_reach = 4;

std::int64_t step_at(double time_s) {
    return std::llround(time_s * Outline::steps_per_second);
}

RealFft& block_fft() {
    thread_local RealFft fft(block_steps);
    return fft;
}

/// The spectra of each band's steps from `first` to `end`, one after another.
std::vector<Complex> transform(const Outline& outline, std::int64_t first, std::int64_t end) {
    RealFft& fft = block_fft();
    std::vector<Complex> spectra;
    spectra.reserve(Outline::bands * block_bins);
    for (std::size_t band = 0; band < Outline::bands; ++band) {
        std::ranges::fill(fft.samples(), 0.0F);
        for (std::int64_t i = std::max<std::int64_t>(first, 0); i < std::min(end, std::ssize(outline.onsets)); ++i) {
            fft.samples()[i - first] = outline.onsets[i][band];
        }
        fft.forward();
        spectra.insert(spectra.end(), fft.bins().begin(), fft.bins().end());
    }
    return spectra;
}

std::int64_t energy_at(const Outline& outline, std::int64_t step) {
    if (step < 0 || step >= std::ssize(outline.onsets)) return 0;
    const auto& onsets = outline.onsets[step];
    return std::inner_product(onsets.begin(), onsets.end(), onsets.begin(), 0);
}

}  // namespace

std::vector<Probe> choose_probes(const Outline& outline, double from_s, double to_s, std::size_t count) {
    const auto sounding = [&](std::int64_t step) { return outline.sounding[step]; };
    std::int64_t first = std::max<std::int64_t>(0, step_at(from_s));
    std::int64_t end = std::min(std::ssize(outline.sounding), step_at(to_s));
    while (first < end && !sounding(first)) ++first;
    while (first < end && !sounding(end - 1)) --end;
    if (first >= end) return {};
    first = std::max<std::int64_t>(0, first - 2);

    struct Stretch {
        std::int64_t first;
        std::int64_t worth;
    };
    const std::int64_t length = std::min(probe_steps, end - first);
    const auto stretch_at = [&](std::int64_t start) {
        Stretch stretch{start, 0};
        for (std::int64_t i = start; i < start + length; ++i) stretch.worth += sounding(i) ? energy_at(outline, i) : 0;
        return stretch;
    };
    // The best of each part, so that the probes cover the whole and not just its liveliest minute.
    const std::int64_t part = std::max(length, (end - first) / static_cast<std::int64_t>(count));
    std::vector<Stretch> stretches;
    for (std::int64_t part_first = first; part_first + length <= end; part_first += part) {
        Stretch best{part_first, 0};
        for (std::int64_t at = part_first; at + length <= std::min(end, part_first + part); at += (length + 1) / 2) {
            const Stretch stretch = stretch_at(at);
            if (stretch.worth > best.worth) best = stretch;
        }
        if (best.worth > 0) stretches.push_back(best);
    }
    std::ranges::stable_sort(stretches, std::greater{}, &Stretch::worth);
    const auto second = std::min<std::ptrdiff_t>(1, std::ssize(stretches));
    stretches.insert(stretches.begin() + second, {stretch_at(first), stretch_at(end - length)});

    std::vector<Probe> probes;
    for (const Stretch& stretch : stretches) {
        const Probe probe{stretch.first / Outline::steps_per_second,
                          (stretch.first + length) / Outline::steps_per_second};
        const auto same = [&](const Probe& other) { return std::abs(other.start_s - probe.start_s) < 2; };
        if (probes.size() < count && std::ranges::none_of(probes, same)) probes.push_back(probe);
    }
    return probes;
}

ProbePattern::ProbePattern(const Outline& outline, const Probe& probe)
    : first_step(step_at(probe.start_s)),
      steps(std::min(probe_steps, step_at(probe.end_s) - first_step)),
      spectra(transform(outline, first_step, first_step + steps)) {
    for (std::int64_t i = 0; i < steps; ++i) energy += energy_at(outline, first_step + i);
}

OutlineIndex::OutlineIndex(const Outline& outline) : outline_(&outline) {
    for (std::int64_t first = -probe_steps; first < std::ssize(outline.onsets); first += block_hop) {
        blocks_.push_back(transform(outline, first, first + block_steps));
    }
}

std::vector<Resemblance> OutlineIndex::search(const ProbePattern& pattern) const {
    RealFft& fft = block_fft();
    std::vector<float> scores;
    scores.reserve(blocks_.size() * block_hop);
    std::int64_t energy = 0;
    for (const auto& block : blocks_) {
        const auto sum = fft.bins();
        std::ranges::fill(sum, Complex{});
        for (std::size_t band = 0; band < Outline::bands; ++band) {
            const std::size_t at = band * block_bins;
            for (std::size_t i = 0; i < block_bins; ++i)
                sum[i] += times_conjugate(block[at + i], pattern.spectra[at + i]);
        }
        fft.inverse();
        for (const float product : fft.samples().first(block_hop)) {
            const std::int64_t step = std::ssize(scores) - probe_steps;
            // The floor keeps a near-silent stretch from scoring well on a click or two.
            const auto norm =
                static_cast<float>(pattern.energy * (static_cast<double>(energy) + 0.05 * pattern.energy));
            scores.push_back(product / (block_steps * std::sqrt(norm)));
            energy += energy_at(*outline_, step + pattern.steps) - energy_at(*outline_, step);
        }
    }

    const float least = 2 * chance_score / std::sqrt(static_cast<float>(pattern.steps));
    std::vector<Resemblance> found;
    for (std::int64_t i = peak_reach; i + peak_reach < std::ssize(scores); ++i) {
        if (scores[i] < least || std::max_element(&scores[i - peak_reach], &scores[i + peak_reach] + 1) != &scores[i]) {
            continue;
        }
        found.push_back(
            {static_cast<double>(i - probe_steps - pattern.first_step) / Outline::steps_per_second, scores[i]});
    }
    return found;
}

}  // namespace fieldloom::audio
