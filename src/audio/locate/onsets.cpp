#include "fieldloom/audio/locate/onsets.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

namespace fieldloom::audio {
namespace {

constexpr double echo_life_s = 0.036;  ///< As in a room whose reverberation time is half a second.
constexpr float smoothing = 0.1F;
constexpr double noise_memory_s = 1;
constexpr float noise_over_least = 3;  ///< Martin (2001) explains why a minimum understates the noise.
constexpr float leakage = 1e-8F;       ///< Of the loudest bin's power; the window spreads that much everywhere.

float power_of(const Complex& bin) {
    return bin.real() * bin.real() + bin.imag() * bin.imag();
}

/// By value, since std::min's references keep a loop from vectorising.
float lesser(float a, float b) {
    return a < b ? a : b;
}

/// A power of two, or three times one.
std::size_t quick_size(double samples) {
    const std::size_t power = std::bit_ceil(static_cast<std::size_t>(samples));
    return samples <= 0.8 * static_cast<double>(power) ? power / 4 * 3 : power;
}

}  // namespace

Onsets::Onsets(const Array& array, int sample_rate, double frame_s)
    : sample_rate_(sample_rate),
      size_(quick_size(frame_s * sample_rate)),
      bins_(static_cast<std::size_t>(std::min(highest_hz, 0.4875 * sample_rate) / bin_hz())),
      fft_(size_),
      window_(hann_window(size_)) {
    for (std::size_t microphone = 0; microphone < array.size(); ++microphone) {
        lead_s_ = std::max(lead_s_, array[microphone].delay_s);
    }
    for (std::size_t microphone = 0; microphone < array.size(); ++microphone) {
        const double wait = (lead_s_ - array[microphone].delay_s) * sample_rate;
        const std::vector<float> zeros(bins_);
        const std::vector<float> unknown(bins_, std::numeric_limits<float>::max() / 8);
        Channel& channel = channels_.emplace_back(Channel{.waiting = std::vector<float>(static_cast<std::size_t>(wait)),
                                                          .plain = std::vector<Complex>(bins_),
                                                          .phases = std::vector<Complex>(bins_),
                                                          .magnitudes = zeros,
                                                          .power = zeros,
                                                          .echo = zeros,
                                                          .smoothed = zeros,
                                                          .least = unknown,
                                                          .least_before = unknown});
        const double turn = 2 * std::numbers::pi * (wait - std::floor(wait)) / static_cast<double>(size_);
        for (std::size_t bin = 0; bin < bins_; ++bin) {
            channel.advance.push_back(std::polar(1.0F, static_cast<float>(turn * static_cast<double>(bin))));
        }
    }
}

void Onsets::append(std::size_t microphone, std::span<const float> samples) {
    std::vector<float>& waiting = channels_[microphone].waiting;
    waiting.insert(waiting.end(), samples.begin(), samples.end());
}

double Onsets::time_s() const {
    return static_cast<double>(frames_ + 1) * hop_s() - lead_s_;
}

bool Onsets::next() {
    if (std::ranges::any_of(channels_, [&](const Channel& c) { return c.waiting.size() < first_sample_ + size_; })) {
        for (Channel& channel : channels_) {
            channel.waiting.erase(channel.waiting.begin(),
                                  channel.waiting.begin() + static_cast<std::ptrdiff_t>(first_sample_));
        }
        first_sample_ = 0;
        return false;
    }
    const auto frames_a_stretch = static_cast<std::size_t>(noise_memory_s / hop_s());
    for (Channel& channel : channels_) {
        std::transform(window_.begin(), window_.end(), &channel.waiting[first_sample_], fft_.samples().begin(),
                       std::multiplies());
        fft_.forward();
        if (frames_ % frames_a_stretch == frames_a_stretch - 1) {
            channel.least_before = channel.least;
            channel.least = channel.smoothed;
        }
        weigh(channel);
    }
    first_sample_ += size_ / 4;
    ++frames_;
    return true;
}

void Onsets::weigh(Channel& channel) {
    const std::span<const Complex> spectrum = fft_.bins().first(bins_);
    const auto fade = static_cast<float>(std::exp(-hop_s() / echo_life_s));
    const float pull = std::max(smoothing, 1 / static_cast<float>(frames_ + 1));
    const float settling = frames_ < 8 ? 8 : 1;  // The least of a few frames would be a fluke.
    // As integers, which order as the powers do and let the loop vectorise. What is no number comes last.
    std::int32_t highest = 0;
    for (const Complex& bin : spectrum)
        highest = std::max(highest, std::bit_cast<std::int32_t>(power_of(bin)) & INT32_MAX);
    auto loudest = std::bit_cast<float>(highest);
    // A sample that is no number would otherwise stay in the running powers for ever.
    if (!(loudest < 1e30F)) {
        std::ranges::fill(fft_.bins(), Complex());
        loudest = 0;
    }
    const float floor = leakage * loudest + 1e-20F;
    const std::size_t bins = bins_;
    // A whole complex number in either loop would keep it from vectorising.
#pragma omp simd
    for (std::size_t bin = 0; bin < bins; ++bin) {
        const float power = power_of(spectrum[bin]) + 1e-20F;
        const float smoothed = channel.smoothed[bin] += pull * (power - channel.smoothed[bin]);
        const float least = channel.least[bin] = lesser(channel.least[bin], settling * smoothed);
        const float noise = noise_over_least * lesser(least, channel.least_before[bin]);
        const float echo = channel.echo[bin];
        channel.magnitudes[bin] = std::sqrt(1 - lesser(1, (echo + noise + floor) / power));
        // The frame before this one overlaps it too much to count as its past.
        channel.echo[bin] = -lesser(-echo * fade, -channel.power[bin]);
        channel.power[bin] = power;
    }
#pragma omp simd
    for (std::size_t bin = 0; bin < bins; ++bin) {
        const float whitening = static_cast<float>(channel.power[bin] > 2 * floor) / std::sqrt(channel.power[bin]);
        const Complex& heard = spectrum[bin];
        const Complex& turn = channel.advance[bin];
        const float real = (heard.real() * turn.real() + heard.imag() * turn.imag()) * whitening;
        const float imaginary = (heard.imag() * turn.real() - heard.real() * turn.imag()) * whitening;
        channel.plain[bin].real(real);
        channel.plain[bin].imag(imaginary);
        channel.phases[bin].real(real * channel.magnitudes[bin]);
        channel.phases[bin].imag(imaginary * channel.magnitudes[bin]);
    }
}

}  // namespace fieldloom::audio
