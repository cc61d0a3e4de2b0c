#include "fieldloom/audio/dsp/bleed.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::audio::dsp {
namespace {

constexpr float filter_s = 0.25F;
constexpr float reverberation_s = 0.55F;
/// In this much speech, a talker is expected to move enough for a path to become wholly new.
constexpr float path_life_s = 300;
/// The share of the bleed that no filter is expected to explain.
constexpr float unexplained = 0.03F;
constexpr float tiny = 1e-15F;

/// out += sign × a × b over `bins`, with a or b conjugated where its `Turn` is -1.
template <int Sign, int TurnA, int TurnB>
void add_products(const Spectrum& a, const Spectrum& b, Spectrum& out, std::size_t bins) {
    const float* ar = a.real.data();
    const float* ai = a.imaginary.data();
    const float* br = b.real.data();
    const float* bi = b.imaginary.data();
    [=](float* __restrict real, float* __restrict imaginary) {
        for (std::size_t bin = 0; bin < bins; ++bin) {
            real[bin] += Sign * (ar[bin] * br[bin] - TurnA * TurnB * (ai[bin] * bi[bin]));
            imaginary[bin] += Sign * (TurnB * (ar[bin] * bi[bin]) + TurnA * (ai[bin] * br[bin]));
        }
    }(out.real.data(), out.imaginary.data());
}

std::size_t triangle(std::size_t row, std::size_t column) {
    return row * (row + 1) / 2 + column;
}

}  // namespace

void Spectrum::clear() {
    std::ranges::fill(real, 0.F);
    std::ranges::fill(imaginary, 0.F);
}

Voice::Voice(std::size_t bins, std::size_t filtered_bins, float hop_s)
    : filtered_bins_(filtered_bins),
      decay_(std::pow(1e-6F, hop_s / reverberation_s)),
      forgetting_(hop_s / path_life_s),
      frames_(lookahead + std::lround(filter_s / hop_s), Spectrum(bins)),
      silent_frames_(frames_.size()),
      echo_(bins),
      exposure_(bins),
      usual_exposure_(bins),
      covariance_(triangle(frames_.size(), 0), Spectrum(filtered_bins)),
      gain_(frames_.size(), Spectrum(filtered_bins)),
      scale_(filtered_bins) {
    for (std::size_t tap = 0; tap < frames_.size(); ++tap) {
        const float late = static_cast<float>(tap) - lookahead;
        prior_.push_back(late < 0 ? std::pow(0.2F, -late) : std::pow(decay_, late));
    }
    forget();
}

void Voice::forget() {
    for (Spectrum& entry : covariance_) entry.clear();
    for (std::size_t tap = 0; tap < prior_.size(); ++tap)
        std::ranges::fill(covariance_[triangle(tap, tap)].real, prior_[tap]);
}

void Voice::push(const Spectrum* newest) {
    if (newest == nullptr && is_silent()) return;
    for (std::size_t bin = 0; bin < echo_.size(); ++bin) {
        echo_[bin] = decay_ * (echo_[bin] + frames_[lookahead].power(bin)) + tiny;
    }
    std::rotate(frames_.begin(), frames_.end() - 1, frames_.end());
    if (newest != nullptr) {
        frames_.front() = *newest;
    } else {
        frames_.front().clear();
    }
    silent_frames_ = newest != nullptr ? 0 : silent_frames_ + 1;
    for (std::size_t bin = 0; bin < echo_.size(); ++bin) {
        exposure_[bin] =
            echo_[bin] + frames_[lookahead].power(bin) + prior_[lookahead - 1] * frames_[lookahead - 1].power(bin);
    }
}

void Voice::revise(const Spectrum& cleaned) {
    if (silent_frames_ <= lookahead) frames_[lookahead] = cleaned;
}

void Voice::observe() {
    const std::size_t bins = filtered_bins_;
    const std::size_t taps = frames_.size();
    observed_frames_ = std::min(observed_frames_ + 1, 500.F);
    for (std::size_t bin = 0; bin < exposure_.size(); ++bin) {
        usual_exposure_[bin] += (exposure_[bin] - usual_exposure_[bin]) / observed_frames_;
    }

    // With the frames x, the covariance P and the noise r: g = P conj(x) / sqrt(x' P conj(x) + r), and P -= g g*.
    for (Spectrum& gain : gain_) gain.clear();
    for (std::size_t row = 0; row < taps; ++row) {
        for (std::size_t column = 0; column <= row; ++column) {
            const Spectrum& entry = covariance_[triangle(row, column)];
            add_products<1, 1, -1>(entry, frames_[column], gain_[row], bins);
            if (column < row) add_products<1, -1, -1>(entry, frames_[row], gain_[column], bins);
        }
    }
    std::ranges::fill(scale_, 0.F);
    for (std::size_t tap = 0; tap < taps; ++tap) {
        const Spectrum& x = frames_[tap];
        for (std::size_t bin = 0; bin < bins; ++bin) {
            scale_[bin] += x.real[bin] * gain_[tap].real[bin] - x.imaginary[bin] * gain_[tap].imaginary[bin];
        }
    }
    for (std::size_t bin = 0; bin < bins; ++bin) {
        // Faint frames are mostly noise, and must not weigh as much as loud ones.
        const float noise = unexplained * (exposure_[bin] + 0.03F * usual_exposure_[bin]);
        scale_[bin] = 1 / std::sqrt(std::abs(scale_[bin]) + noise);
    }
    for (std::size_t row = 0; row < taps; ++row) {
        for (std::size_t bin = 0; bin < bins; ++bin) {
            gain_[row].real[bin] *= scale_[bin];
            gain_[row].imaginary[bin] *= scale_[bin];
        }
        for (std::size_t column = 0; column <= row; ++column) {
            add_products<-1, 1, -1>(gain_[row], gain_[column], covariance_[triangle(row, column)], bins);
        }
        // Doubt returns with time. The cap keeps it bounded where the talker has no sound to take it away again.
        Spectrum& variance = covariance_[triangle(row, row)];
        for (float& value : variance.real) value += forgetting_ * (prior_[row] - value);
        std::ranges::fill(variance.imaginary, 0.F);
    }
}

Path::Path(const Voice& voice)
    : taps_(voice.frames_.size(), Spectrum(voice.filtered_bins_)), leak_(voice.echo_.size()) {}

void Path::forget() {
    for (Spectrum& tap : taps_) tap.clear();
    lessons_ = 0;
}

void Path::cancel(const Voice& voice, Spectrum& frame) const {
    for (std::size_t tap = voice.silent_frames_; tap < taps_.size(); ++tap) {
        add_products<-1, 1, 1>(taps_[tap], voice.frames_[tap], frame, voice.filtered_bins_);
    }
}

void Path::add_residue(const Voice& voice, std::vector<float>& power) const {
    for (std::size_t bin = 0; bin < leak_.size(); ++bin) power[bin] += leak_[bin] * voice.exposure_[bin];
}

void Path::learn(const Voice& voice, Spectrum& error) {
    const bool is_first = lessons_ == 0;
    lessons_ = std::min(lessons_ + 1, lessons_to_learn);
    const float step = 1 + 5 / (lessons_ + 3);
    for (std::size_t bin = 0; bin < leak_.size(); ++bin) {
        const float exposure = voice.exposure_[bin] + 0.003F * voice.usual_exposure_[bin];
        const float leak = error.power(bin) / exposure + tiny;
        leak_[bin] = is_first ? leak : leak_[bin] * (leak > leak_[bin] ? step : 1 / step);
        if (bin >= voice.filtered_bins_) continue;
        // A far greater error than usual is more likely the microphone's own talker, so it is cut down (Huber).
        const float weight = voice.scale_[bin] * std::sqrt(std::min(1.F, 6 * leak_[bin] / leak));
        error.real[bin] *= weight;
        error.imaginary[bin] *= weight;
    }
    for (std::size_t tap = 0; tap < taps_.size(); ++tap) {
        add_products<1, 1, 1>(voice.gain_[tap], error, taps_[tap], voice.filtered_bins_);
    }
}

}  // namespace fieldloom::audio::dsp
