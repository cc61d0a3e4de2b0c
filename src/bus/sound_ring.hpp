#pragma once

#include <span>

#include "fieldloom/bus/layout.hpp"

namespace fieldloom::bus {

/// The producer's side of one sound. One thread at a time; nothing allocates, locks or waits.
class SoundRing {
public:
    /// `samples` has a ring for each channel, whose length is a power of two.
    SoundRing(SharedSound& shared, std::span<float> samples, std::uint32_t channels)
        : shared_(shared), samples_(samples), channels_(channels), capacity_(std::ssize(samples) / channels) {}

    /// What is skipped is silence, and what was written before stays as it was.
    void write(std::int64_t first_frame, std::span<const float> interleaved) noexcept;

    /// Any thread may ask.
    std::uint64_t written_frames() const { return written_frames_; }

private:
    SharedSound& shared_;
    std::span<float> samples_;
    std::int64_t channels_;
    std::int64_t capacity_;
    std::int64_t first_ = 0;
    std::int64_t end_ = 0;
    std::atomic<std::uint64_t> written_frames_ = 0;
};

}  // namespace fieldloom::bus
