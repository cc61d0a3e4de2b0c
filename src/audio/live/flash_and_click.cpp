#include "fieldloom/audio/live/flash_and_click.hpp"

#include <algorithm>
#include <cmath>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

constexpr double shortest_pause_s = 0.3;
constexpr double longest_latency_s = 1;
constexpr std::size_t fewest_flashes = 3;

struct Flash {
    double time_s = 0;
    double frame_s = 0;  ///< Between the pictures on either side of it.
};

std::vector<Flash> find_flashes(std::span<const Glimpse> glimpses) {
    // A flash that begins within an exposure takes two pictures to rise.
    const auto rise_at = [&](std::size_t i) {
        return std::max(glimpses[i].brightness, glimpses[i + 1].brightness) - glimpses[i - 1].brightness;
    };
    std::vector<float> changes;
    for (std::size_t i = 1; i + 1 < glimpses.size(); ++i) changes.push_back(std::abs(rise_at(i)));
    if (changes.empty()) return {};
    const float least = std::max(0.02F, 8 * quantile(changes, 0.5));
    std::vector<Flash> flashes;
    for (std::size_t i = 1; i + 1 < glimpses.size(); ++i) {
        const Glimpse& dark = glimpses[i - 1];
        if (rise_at(i) < least || glimpses[i].brightness - dark.brightness < rise_at(i) / 2) continue;
        if (!flashes.empty() && dark.time_s - flashes.back().time_s < shortest_pause_s) continue;
        flashes.push_back({(dark.time_s + glimpses[i].time_s) / 2, glimpses[i].time_s - dark.time_s});
    }
    return flashes;
}

}  // namespace

std::vector<double> find_clicks(std::span<const float> samples, int sample_rate) {
    constexpr std::ptrdiff_t quiet_cells = 100;
    constexpr std::ptrdiff_t rise_cells = 6;
    constexpr float suddenness = 4;
    const std::size_t cell = sample_rate / 2000;
    // Differences, so that hum and rumble do not hide the edge.
    std::vector<float> peaks(samples.size() / cell + 1);
    for (std::size_t i = 1; i < samples.size(); ++i) {
        peaks[i / cell] = std::max(peaks[i / cell], std::abs(samples[i] - samples[i - 1]));
    }
    std::vector<double> clicks_s;
    for (std::ptrdiff_t at = quiet_cells + rise_cells; at < std::ssize(peaks); ++at) {
        const double time_s = static_cast<double>(at * cell) / sample_rate;
        if (!clicks_s.empty() && time_s - clicks_s.back() < shortest_pause_s) continue;
        const float before = *std::max_element(&peaks[at - rise_cells - quiet_cells], &peaks[at - rise_cells]);
        if (peaks[at] > suddenness * before + 1e-4F) clicks_s.push_back(time_s);
    }
    return clicks_s;
}

std::optional<FlashLatency> measure_flash_latency(std::span<const Glimpse> glimpses, std::span<const double> clicks_s) {
    struct Pair {
        double latency_s;
        double frame_s;
        double click_s;
    };
    std::vector<Pair> pairs;
    const std::vector<Flash> flashes = find_flashes(glimpses);
    for (const Flash& flash : flashes) {
        for (const double click_s : clicks_s) {
            if (std::abs(flash.time_s - click_s) < longest_latency_s)
                pairs.push_back({flash.time_s - click_s, flash.frame_s, click_s});
        }
    }
    std::ranges::sort(pairs, {}, &Pair::latency_s);
    // Evenly spaced flashes also fit their neighbours' clicks, but one pair fewer, and further away.
    std::span<const Pair> best;
    for (auto first = pairs.begin(); first != pairs.end(); ++first) {
        const std::span<const Pair> agreeing(
            first, std::ranges::upper_bound(pairs, first->latency_s + 1.3 * first->frame_s, {}, &Pair::latency_s));
        const bool as_many_but_nearer =
            agreeing.size() == best.size() && std::abs(first->latency_s) < std::abs(best.front().latency_s);
        if (agreeing.size() > best.size() || as_many_but_nearer) best = agreeing;
    }
    if (best.size() < std::max(fewest_flashes, flashes.size() / 2)) return std::nullopt;

    FlashLatency result;
    const auto count = static_cast<double>(best.size());
    for (const Pair& pair : best) {
        result.latency_s += pair.latency_s / count;
        result.sigma_s += pair.frame_s * pair.frame_s / 12;
        result.clicks_s.push_back(pair.click_s);
    }
    result.sigma_s = std::sqrt(result.sigma_s) / count;
    return result;
}

}  // namespace fieldloom::audio
