#include "fieldloom/room/window.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::room {
namespace {

constexpr std::int64_t shortest_usual_block = 32;  // Frames. A run of shorter blocks is forgotten early.
constexpr std::int64_t seam_frames = 1;            // Rounding a drifting clock's stamps opens seams this wide.

}  // namespace

Stream::Stream(StreamDescriptor descriptor, double length_s)
    : descriptor_(std::move(descriptor)),
      capacity_(std::llround(length_s * descriptor_.samples.sample_rate)),
      samples_(capacity_ * descriptor_.samples.channels),
      blocks_(capacity_ / shortest_usual_block + 1) {}

void Stream::add_block(BlockStatus status, Stamp stamp, std::int64_t frames) {
    blocks_[next_sequence_ % blocks_.size()] = {next_sequence_, status, stamp, frames, stored_frames_};
    ++next_sequence_;
}

void Stream::append(Stamp stamp, std::span<const float> interleaved) {
    const int channels = descriptor_.samples.channels;
    const std::int64_t frames = std::ssize(interleaved) / channels;
    add_block(BlockStatus::present, stamp, frames);
    for (int channel = 0; channel < channels; ++channel) {
        std::int64_t slot = stored_frames_ % capacity_;
        for (std::int64_t frame = 0; frame < frames; ++frame) {
            samples_[channel * capacity_ + slot] = interleaved[frame * channels + channel];
            if (++slot == capacity_) slot = 0;
        }
    }
    stored_frames_ += frames;
}

void Stream::append_gap(double room_time_s, std::int64_t frames) {
    add_block(BlockStatus::gap, {.room_time_s = room_time_s}, frames);
}

/// The last block that starts at or before the time, or else the oldest.
std::uint64_t Stream::sequence_at(double room_time_s) const {
    std::uint64_t low = next_sequence_ - std::min<std::uint64_t>(next_sequence_, blocks_.size());
    std::uint64_t high = next_sequence_;
    while (high - low > 1) {
        const std::uint64_t middle = low + (high - low) / 2;
        (block(middle).stamp.room_time_s <= room_time_s ? low : high) = middle;
    }
    return low;
}

Stream::Held Stream::held(const Block& block, double origin_s) const {
    const int rate = descriptor_.samples.sample_rate;
    const auto frame_of = [&](const Block& any) { return std::llround((any.stamp.room_time_s - origin_s) * rate); };
    const std::int64_t start = frame_of(block);
    if (block.status == BlockStatus::gap) return {start, start, block.position};
    const Block& newest = this->block(next_sequence_ - 1);
    const std::int64_t too_old = frame_of(newest) + newest.frames - capacity_ - start;
    const std::int64_t overwritten = stored_frames_ - capacity_ - block.position;
    const std::int64_t lost = std::clamp<std::int64_t>(std::max(too_old, overwritten), 0, block.frames);
    return {start + lost, start + block.frames, block.position + lost};
}

std::optional<Support> Stream::support(double from_s, double to_s) const {
    const std::int64_t frames = std::llround((to_s - from_s) * descriptor_.samples.sample_rate);
    std::optional<Support> found;
    std::int64_t reached = 0;
    for (std::uint64_t sequence = sequence_at(from_s); sequence < next_sequence_; ++sequence) {
        const Block& next = block(sequence);
        const Held part = held(next, from_s);
        if (part.start > reached + seam_frames) break;
        if (part.end <= std::max(reached, part.start)) continue;
        if (!found) found = Support{sequence, sequence, next.stamp.device_time_s + from_s - next.stamp.room_time_s};
        found->last_sequence = sequence;
        reached = part.end;
        if (reached + seam_frames >= frames) return found;
    }
    return std::nullopt;
}

void Stream::read(int channel, double from_s, std::span<float> samples) const {
    std::ranges::fill(samples, 0.0F);
    const double to_s = from_s + static_cast<double>(samples.size()) / descriptor_.samples.sample_rate;
    const float* ring = &samples_[channel * capacity_];
    for (std::uint64_t sequence = sequence_at(from_s);
         sequence < next_sequence_ && block(sequence).stamp.room_time_s < to_s; ++sequence) {
        const Held part = held(block(sequence), from_s);
        const std::int64_t end = std::min<std::int64_t>(part.end, std::ssize(samples));
        for (std::int64_t frame = std::max<std::int64_t>(part.start, 0); frame < end;) {
            const std::int64_t slot = (part.position + frame - part.start) % capacity_;
            const std::int64_t count = std::min(end - frame, capacity_ - slot);
            std::copy_n(ring + slot, count, &samples[frame]);
            frame += count;
        }
    }
}

}  // namespace fieldloom::room
