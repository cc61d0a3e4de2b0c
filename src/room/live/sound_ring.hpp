#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fieldloom::room {

enum class FrameState : std::uint8_t { missing, present, muted };

/// Sound that waits for its time to leave, in any order and with holes. It allocates only when built.
class SoundRing {
public:
    SoundRing(int channels, std::int64_t least_frames);

    /// It has room for the frames from first() to end(), which is one past the latest that was written.
    std::int64_t first() const { return end_ - capacity_; }
    std::int64_t end() const { return end_; }

    /// The frames must not be before first().
    void write(std::int64_t from, std::span<const float> interleaved, FrameState state);

    FrameState state(std::int64_t frame) const;
    /// How many of the frames from `from` to `to` it holds in that state.
    std::int64_t count(std::int64_t from, std::int64_t to, FrameState state) const;
    /// Copies one channel from frame `from` on. It must have room for them all.
    void read(int channel, std::int64_t from, std::span<float> samples) const;

private:
    /// Calls `visit(slot, done, count)` for each of the one or two unbroken parts of a stretch.
    template <class Visit>
    void for_parts(std::int64_t from, std::int64_t to, Visit visit) const;

    int channels_;
    std::int64_t capacity_;
    std::vector<float> samples_;  ///< A ring for each channel, end to end.
    std::vector<FrameState> states_;
    std::int64_t end_ = 0;
};

}  // namespace fieldloom::room
