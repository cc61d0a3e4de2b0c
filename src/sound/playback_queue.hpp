#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

namespace fieldloom::sound {

/// Carries interleaved stereo from a thread that makes it in uneven bursts to the audio thread, which neither waits
/// nor allocates. It holds back enough to bridge the recent bursts, and fades wherever it has to stop, start or skip.
class PlaybackQueue {
public:
    static constexpr std::size_t channels = 2;

    /// What does not fit is dropped.
    void push(std::span<const float> samples);
    void pull(std::span<float> samples);

private:
    static constexpr std::size_t capacity = std::size_t{1} << 17;

    std::vector<float> ring_ = std::vector<float>(capacity);
    std::atomic<std::size_t> written_ = 0;
    std::atomic<std::size_t> read_ = 0;
    std::atomic<std::size_t> burst_ = 0;  ///< The largest recent push.
    float gain_ = 0;                      ///< The audio thread's own, as is the next.
    bool playing_ = false;
};

}  // namespace fieldloom::sound
