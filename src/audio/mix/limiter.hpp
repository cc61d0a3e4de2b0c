#pragma once

#include <array>
#include <span>
#include <vector>

namespace fieldloom::audio {

/// Holds a mono signal's true peaks, those between samples too, to a ceiling. A signal that keeps under it passes
/// unchanged. The gain falls over 128 samples ahead of a peak, and recovers over about 60 ms.
class Limiter {
public:
    static constexpr std::size_t chunk = 32;
    static constexpr std::size_t attack_chunks = 4;
    static constexpr std::size_t latency = (attack_chunks + 1) * chunk;

    Limiter(int sample_rate, float ceiling);

    /// In place, `latency` samples late. The size must be a multiple of `chunk`.
    void process(std::span<float> samples);

    /// The highest true peak so far, of the input times the gain that it was given.
    float peak() const { return peak_; }

private:
    float ceiling_;
    float recovery_;
    float gain_ = 1;
    float peak_ = 0;
    std::vector<float> delayed_;
    std::array<float, attack_chunks + 1> peaks_{};  ///< Of the latest chunks, oldest first.
    std::array<float, attack_chunks> allowed_{};
};

}  // namespace fieldloom::audio
