#pragma once

#include <array>
#include <span>
#include <vector>

namespace fieldloom::audio {

/// Holds a signal's true peaks, those between samples too, to a ceiling. A signal that keeps under it passes unchanged.
/// The gain, which all channels share, falls over 128 samples ahead of a peak, and recovers over about 60 ms.
class Limiter {
public:
    static constexpr std::size_t chunk = 32;
    static constexpr std::size_t attack_chunks = 4;
    static constexpr std::size_t latency = (attack_chunks + 1) * chunk;

    Limiter(int sample_rate, float ceiling, std::size_t channels = 1);

    /// In place, `latency` samples late. The size must be a multiple of `chunk`. Allocates nothing.
    void process(std::span<const std::span<float>> channels);
    void process(std::span<float> mono) { process({&mono, 1}); }

    /// The highest true peak so far, of the input times the gain that it was given.
    float peak() const { return peak_; }

private:
    float ceiling_;
    float recovery_;
    float gain_ = 1;
    float peak_ = 0;
    std::vector<std::array<float, latency + chunk>> delayed_;  ///< For each channel, oldest first.
    std::array<float, attack_chunks + 1> peaks_{};             ///< Of the latest chunks, oldest first.
    std::array<float, attack_chunks> allowed_{};
};

}  // namespace fieldloom::audio
