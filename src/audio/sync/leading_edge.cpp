#include "fieldloom/audio/sync/leading_edge.hpp"

#include <algorithm>
#include <cmath>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

constexpr int millisecond = static_cast<int>(analysis_rate / 1000);
constexpr int quiet_ms = 20;  ///< A sudden sound follows at least this much quiet,
constexpr int rise_ms = 3;    ///< rises within this,
constexpr int echoes_ms = 6;  ///< and has its loudest echo within this.
constexpr int reach_ms = 15;  ///< How far the other device's edge may lie from where the path puts it.
constexpr float suddenness = 6;
constexpr float edge_height = 0.25F;
constexpr std::size_t most_frames = 200;

/// Where the most sudden sound within `reach` samples of `centre` first passes a quarter of its peak.
std::optional<std::int64_t> edge_near(const Signal& signal, std::int64_t centre, int reach) {
    constexpr int before = (quiet_ms + rise_ms) * millisecond;
    const std::int64_t first = centre - reach - before;
    std::vector<float> samples(2 * reach + before + echoes_ms * millisecond);
    signal.read(first, samples);
    // Differences, so that hum and rumble do not hide the edge.
    for (std::size_t i = samples.size() - 1; i > 0; --i) samples[i] = std::abs(samples[i] - samples[i - 1]);
    samples[0] = 0;
    std::vector<float> peaks;
    for (auto at = samples.begin(); at + millisecond <= samples.end(); at += millisecond) {
        peaks.push_back(*std::max_element(at, at + millisecond));
    }
    std::optional<std::int64_t> edge;
    float best = suddenness;
    for (auto at = peaks.begin() + quiet_ms + rise_ms; at + echoes_ms <= peaks.end(); ++at) {
        const float rise = *at / (*std::max_element(at - rise_ms - quiet_ms, at - rise_ms) + 1e-12F);
        if (rise <= best) continue;
        best = rise;
        const float height = edge_height * *std::max_element(at, at + echoes_ms);
        const auto start = samples.begin() + (at - rise_ms - peaks.begin()) * millisecond;
        edge = first + (std::find_if(start, samples.end(), [&](float x) { return x >= height; }) - samples.begin());
    }
    return edge;
}

}  // namespace

std::optional<double> edge_lateness_s(const Signal& a, const Signal& b, const Delay& delay) {
    const auto in_a = edge_near(a, std::llround(delay.a_s * analysis_rate), frame_size / 4);
    if (!in_a) return std::nullopt;
    const double expected = static_cast<double>(*in_a) + delay.lag_s * analysis_rate;
    const auto in_b = edge_near(b, std::llround(expected), reach_ms * millisecond);
    return in_b ? std::optional((static_cast<double>(*in_b) - expected) / analysis_rate) : std::nullopt;
}

std::optional<double> agreed_lateness_s(const std::vector<double>& lateness_s) {
    if (lateness_s.empty()) return std::nullopt;
    const double middle_s = quantile(lateness_s, 0.5);
    const auto agreeing = std::ranges::count_if(lateness_s, [&](double s) { return std::abs(s - middle_s) < 0.1e-3; });
    if (agreeing < 4 || 3 * agreeing < 2 * std::ssize(lateness_s)) return std::nullopt;
    return middle_s;
}

std::optional<double> compare_leading_edges(const TrackPair& pair, std::span<const Delay> delays, std::size_t path) {
    std::vector<double> lateness_s;
    std::size_t frames = 0;
    for (const Delay& delay : delays) {
        if (delay.path != path) continue;
        if (++frames > most_frames) break;
        if (const auto late_s = edge_lateness_s(*pair.a, *pair.b, delay)) lateness_s.push_back(*late_s);
    }
    return agreed_lateness_s(lateness_s);
}

}  // namespace fieldloom::audio
