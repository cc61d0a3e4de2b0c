#include "fieldloom/audio/sync/splice.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace fieldloom::audio {
namespace {

constexpr std::int64_t cell_size = 32;
constexpr double cell_s = cell_size / analysis_rate;
constexpr std::int64_t cells_per_hop = frame_size / 2 / cell_size;

/// For each cell of A's time, the running sum of how well B, seen through the path, predicts A.
std::vector<double> running_agreement(const TrackPair& pair, const SpliceSide& side, std::int64_t first_frame,
                                      std::int64_t frames) {
    FrameComparer comparer(*pair.a, *pair.b);
    RealFft heard(frame_size);
    RealFft predicted(frame_size);
    const CrossSpectrum& path = side.path->fingerprint();
    const Bands scale = side.path->band_scale();
    std::vector<double> cells((frames + 1) * cells_per_hop);
    for (std::int64_t i = 0; i < frames; ++i) {
        const Lock lock = side.lock.at(static_cast<double>(first_frame + i) * hop_s);
        if (!pair.a->has_sound(lock.a_s, 2 * hop_s) || !pair.b->has_sound(lock.b_s(), 2 * hop_s)) continue;
        const CrossFrame& frame = comparer.compare(lock);
        const auto delay = static_cast<float>(side.path->peak_nearby(frame).delay);
        std::ranges::fill(heard.bins(), Complex{});
        std::ranges::fill(predicted.bins(), Complex{});
        // Whitening by bands, not by bins, keeps the sound where it was in time.
        for (std::size_t band = 0; band < band_count; ++band) {
            const auto a = comparer.a_bins().subspan(band * band_size, band_size);
            const auto b = comparer.b_bins().subspan(band * band_size, band_size);
            float level = 1e-20F;
            for (const Complex bin : a) level += std::norm(bin);
            const float b_gain = scale[band] / std::sqrt(level * frame.level_ratio[band]);
            for (std::size_t k = 0, bin = band * band_size; k < band_size; ++k, ++bin) {
                const Complex turn = std::polar(b_gain, 2 * std::numbers::pi_v<float> * delay * bin / frame_size);
                heard.bins()[bin] = a[k] / std::sqrt(level);
                predicted.bins()[bin] = b[k] * Complex(path.re[bin], -path.im[bin]) * turn;
            }
        }
        heard.inverse();
        predicted.inverse();
        for (std::size_t k = 0; k < frame_size; ++k) {
            cells[i * cells_per_hop + k / cell_size] += heard.samples()[k] * predicted.samples()[k];
        }
    }
    std::partial_sum(cells.begin(), cells.end(), cells.begin());
    return cells;
}

}  // namespace

Splice find_splice(const TrackPair& pair, const SpliceSide& before, const SpliceSide& after) {
    // A held vowel can keep a frame or two matching at the wrong lag.
    constexpr std::int64_t margin_frames = 3;
    const std::int64_t first_frame = std::llround(before.lock.a_s / hop_s) - margin_frames;
    const std::int64_t frames = std::llround(after.lock.a_s / hop_s) + margin_frames + 1 - first_frame;
    const std::vector<double> old_lag = running_agreement(pair, before, first_frame, frames);
    const std::vector<double> new_lag = running_agreement(pair, after, first_frame, frames);

    const std::int64_t step = std::llround((after.lock.lag_s - before.lock.at(after.lock.a_s).lag_s) / cell_s);
    const std::int64_t missed = std::max<std::int64_t>(0, -step);
    std::int64_t best = cells_per_hop;
    const auto score = [&](std::int64_t cell) { return old_lag[cell] - new_lag[cell + missed]; };
    for (std::int64_t cell = best; cell + missed + cells_per_hop < std::ssize(old_lag); ++cell) {
        if (score(cell) > score(best)) best = cell;
    }

    // In a replay the two lags hold at once, for as long as the step.
    const auto over = [](const std::vector<double>& running, std::int64_t first, std::int64_t cells) {
        const auto at = [&](std::int64_t cell) {
            return running[std::clamp<std::int64_t>(cell, 0, std::ssize(running) - 1)];
        };
        return at(first + cells) - at(first);
    };
    const std::int64_t length = std::abs(step);
    const double surplus = over(old_lag, best, length) + over(new_lag, best + missed - length, length);
    const double usual_per_cell = (old_lag[best] + over(new_lag, best + missed, std::ssize(new_lag))) /
                                  static_cast<double>(std::ssize(old_lag) - missed);
    constexpr double shortest_replay_s = 0.05;  // Echoes blur anything shorter.
    return {static_cast<double>(first_frame - 1) * hop_s + static_cast<double>(best + 1) * cell_s,
            length * cell_s > shortest_replay_s && surplus > 0.7 * usual_per_cell * static_cast<double>(length)};
}

}  // namespace fieldloom::audio
