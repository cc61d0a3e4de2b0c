#include "fieldloom/bus/sound_ring.hpp"

#include <algorithm>
#include <cstdlib>

namespace fieldloom::bus {

void SoundRing::write(std::int64_t first_frame, std::span<const float> interleaved) noexcept {
    const std::int64_t end = first_frame + std::ssize(interleaved) / channels_;
    if (first_ == end_ || std::abs(first_frame - end_) > capacity_) {
        // Empty in between, whichever way time has jumped.
        shared_.first = INT64_MAX;
        shared_.end = first_ = end_ = first_frame;
    }
    if (end <= end_) return;
    shared_.first = first_ = std::max(first_, end - capacity_);
    std::atomic_thread_fence(std::memory_order_release);
    for (std::int64_t channel = 0; channel < channels_; ++channel) {
        float* ring = &samples_[channel * capacity_];
        for (std::int64_t frame = std::max(end_, first_); frame < end; ++frame) {
            ring[frame & (capacity_ - 1)] =
                frame < first_frame ? 0 : interleaved[(frame - first_frame) * channels_ + channel];
        }
    }
    written_frames_ += end - std::max(end_, first_frame);
    shared_.end = end_ = end;
}

}  // namespace fieldloom::bus
