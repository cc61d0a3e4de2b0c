#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "fieldloom/audio/resampler.hpp"

namespace fieldloom::audio {

/// Takes the calls out of one microphone's sound. Calls are known beforehand, so the timing thread works out what
/// the microphone is about to hear, and the audio thread only subtracts it. It adds no delay and filters nothing.
class CallCanceller {
public:
    CallCanceller();

    /// On the audio thread: no allocation, lock or wait. `samples[i]` is the microphone's sound at device
    /// time `device_s + i * step_s`, just where the aligner read it, and at most 4 s old.
    void subtract(double device_s, double step_s, std::span<float> samples) const noexcept;
    /// Calls sound in a quiet room, and it cannot take them out yet. Any thread may ask.
    bool is_learning() const { return is_learning_; }

    /// On the timing thread. The samples are at the analysis rate, from `first` on the source's track.
    void expect(std::int64_t first, std::span<const float> samples);
    /// Forgets all, as when the device's counter starts anew. Track time is device time plus `shift_s`.
    void restart(double shift_s);
    void set_learning(bool is_learning) { is_learning_ = is_learning; }

private:
    Resampler resampler_{32, 1};
    std::vector<std::atomic<float>> expected_;  ///< A ring.
    std::atomic<std::int64_t> first_ = 0;
    std::atomic<std::int64_t> end_ = 0;
    std::atomic<double> shift_s_ = 0;
    std::atomic<bool> is_learning_ = false;
};

}  // namespace fieldloom::audio
