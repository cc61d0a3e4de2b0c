#include "fieldloom/sound/playback_queue.hpp"

#include <algorithm>

namespace fieldloom::sound {
namespace {

constexpr std::size_t fade_frames = 128;

}  // namespace

void PlaybackQueue::push(std::span<const float> samples) {
    const std::size_t written = written_;
    const std::size_t count = std::min(samples.size(), capacity - (written - read_));
    for (std::size_t at = 0; at < count; ++at) ring_[(written + at) % capacity] = samples[at];
    burst_ = std::max(count, burst_ * 127 / 128);
    written_ = written + count;
}

void PlaybackQueue::pull(std::span<float> samples) {
    constexpr std::size_t fade_samples = fade_frames * channels;
    const std::size_t written = written_;
    const std::size_t cushion =
        std::min(2 * burst_ + samples.size() + fade_samples, capacity / 2) / channels * channels;
    std::size_t read = read_;
    if (!playing_ && gain_ == 0 && written - read >= cushion) {
        read = written - cushion;
        playing_ = true;
    } else if (written - read > 3 * cushion) {
        playing_ = false;  // The sound has fallen behind the picture.
    }
    for (std::size_t at = 0; at < samples.size(); at += channels) {
        if (written - read <= fade_samples) playing_ = false;
        gain_ = std::clamp(gain_ + (playing_ ? 1.0F : -1.0F) / fade_frames, 0.0F, 1.0F);
        for (std::size_t channel = 0; channel < channels; ++channel) {
            samples[at + channel] = gain_ > 0 ? gain_ * ring_[read++ % capacity] : 0;
        }
    }
    read_ = read;
}

}  // namespace fieldloom::sound
