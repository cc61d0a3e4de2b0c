#include "fieldloom/room/live/sound_ring.hpp"

#include <algorithm>
#include <bit>

namespace fieldloom::room {

SoundRing::SoundRing(int channels, std::int64_t least_frames)
    : channels_(channels),
      capacity_(static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least_frames)))),
      samples_(capacity_ * channels),
      states_(capacity_) {}

template <class Visit>
void SoundRing::for_parts(std::int64_t from, std::int64_t to, Visit visit) const {
    for (std::int64_t frame = from; frame < to;) {
        const std::int64_t slot = frame & (capacity_ - 1);
        const std::int64_t frames = std::min(to - frame, capacity_ - slot);
        visit(slot, frame - from, frames);
        frame += frames;
    }
}

void SoundRing::write(std::int64_t from, std::span<const float> interleaved, FrameState state) {
    const std::int64_t to = from + std::ssize(interleaved) / channels_;
    for_parts(std::max(end_, from - capacity_), from, [&](std::int64_t slot, std::int64_t, std::int64_t frames) {
        std::fill_n(&states_[slot], frames, FrameState::missing);
        for (int channel = 0; channel < channels_; ++channel)
            std::fill_n(&samples_[channel * capacity_ + slot], frames, 0);
    });
    for_parts(from, to, [&](std::int64_t slot, std::int64_t done, std::int64_t frames) {
        std::fill_n(&states_[slot], frames, state);
        for (int channel = 0; channel < channels_; ++channel) {
            float* row = &samples_[channel * capacity_ + slot];
            const float* samples = &interleaved[done * channels_ + channel];
            for (std::int64_t frame = 0; frame < frames; ++frame) row[frame] = samples[frame * channels_];
        }
    });
    end_ = std::max(end_, to);
}

FrameState SoundRing::state(std::int64_t frame) const {
    return frame >= first() && frame < end_ ? states_[frame & (capacity_ - 1)] : FrameState::missing;
}

std::int64_t SoundRing::count(std::int64_t from, std::int64_t to, FrameState state) const {
    std::int64_t found = 0;
    for_parts(std::max(from, first()), std::min(to, end_), [&](std::int64_t slot, std::int64_t, std::int64_t frames) {
        found += std::ranges::count(std::span(states_).subspan(slot, frames), state);
    });
    return found;
}

void SoundRing::read(int channel, std::int64_t from, std::span<float> samples) const {
    for_parts(from, from + std::ssize(samples), [&](std::int64_t slot, std::int64_t done, std::int64_t frames) {
        std::copy_n(&samples_[channel * capacity_ + slot], frames, &samples[done]);
    });
}

}  // namespace fieldloom::room
