#include "fieldloom/audio/sync/outline.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fieldloom/audio/statistics.hpp"
#include "fieldloom/audio/sync/signal.hpp"

namespace fieldloom::audio {
namespace {

using Powers = std::vector<std::array<float, Outline::bands>>;

constexpr std::array<double, Outline::bands + 1> band_edges_hz{120, 300, 520, 800, 1150, 1650, 2350, 3400, 5500};
constexpr auto hop = static_cast<std::size_t>(analysis_rate / Outline::steps_per_second);
constexpr float inaudible_power = 1e-14F;

/// The level under which a band's changes say nothing: its noise, or far below its peaks where a gate left none.
float band_floor(const Powers& powers, std::size_t band) {
    std::vector<float> levels;
    for (std::size_t i = 0; i < powers.size(); i += 1 + powers.size() / 20000) {
        if (powers[i][band] > inaudible_power) levels.push_back(powers[i][band]);
    }
    if (levels.empty()) return inaudible_power;
    return std::max(2 * quantile(levels, 0.1), 3e-6F * quantile(levels, 0.995));
}

/// A room stretches every decay, differently for each microphone, so rises count for more than falls.
float onset(float ratio) {
    return std::max(-0.25F, (ratio - 1) / (ratio + 1));
}

}  // namespace

void OutlineBuilder::append(std::span<const float> samples) {
    pending_.insert(pending_.end(), samples.begin(), samples.end());
    std::size_t used = 0;
    for (; used + frame_size <= pending_.size(); used += hop) add_step(std::span(pending_).subspan(used, frame_size));
    pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(used));
}

void OutlineBuilder::add_step(std::span<const float> frame) {
    apply_window(frame, window_, fft_.samples());
    fft_.forward();
    const auto power_between = [bins = fft_.bins()](double low_hz, double high_hz) {
        constexpr double bins_per_hz = frame_size / analysis_rate;
        float sum = 0;
        const auto end = static_cast<std::size_t>(high_hz * bins_per_hz);
        for (auto i = static_cast<std::size_t>(low_hz * bins_per_hz); i < end; ++i) sum += std::norm(bins[i]);
        return sum;
    };
    auto& step = powers_.emplace_back();
    for (std::size_t band = 0; band < Outline::bands; ++band) {
        step[band] = power_between(band_edges_hz[band], band_edges_hz[band + 1]);
    }
    if (powers_.size() % 8 == 0) {
        treble_power_ += step[Outline::bands - 2];
        top_power_ += power_between(8800, 9850);
    }
}

Outline OutlineBuilder::finish() const {
    Outline outline;
    outline.onsets.resize(powers_.size());
    outline.narrowband = top_power_ < 1e-5 * treble_power_;
    std::vector<std::uint8_t> loud_bands(powers_.size());
    std::vector<float> rises(powers_.size());
    for (std::size_t band = 0; band < Outline::bands; ++band) {
        const float floor = band_floor(powers_, band);
        for (std::size_t i = 2; i < powers_.size(); ++i) {
            const float before = (powers_[i - 1][band] + powers_[i - 2][band]) / 2;
            rises[i] = onset((powers_[i][band] + floor) / (before + floor));
            loud_bands[i] += powers_[i][band] > 4 * floor ? 1 : 0;
        }
        // The mean is local, or two quiet stretches would match each other.
        float mean = 0;
        for (std::size_t i = 0; i < powers_.size(); ++i) {
            mean += 0.1F * (rises[i] - mean);
            outline.onsets[i][band] = static_cast<std::int8_t>(100 * (rises[i] - mean));
        }
    }
    const auto stands_out = [](std::uint8_t count) { return count >= 2; };
    // A sound that never changes is its own floor.
    const bool steady = std::ranges::count_if(loud_bands, stands_out) < 10 + std::ssize(powers_) / 1000;
    for (std::size_t i = 0; i < powers_.size(); ++i) {
        const bool audible = std::reduce(powers_[i].begin(), powers_[i].end()) > 100 * inaudible_power;
        outline.sounding.push_back(steady ? audible : stands_out(loud_bands[i]));
    }
    return outline;
}

}  // namespace fieldloom::audio
