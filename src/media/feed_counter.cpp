#include "fieldloom/media/feed_counter.hpp"

#include <cmath>
#include <optional>

namespace fieldloom::media {
namespace {

constexpr double longest_loss_s = 10;
constexpr double furthest_back_s = 1;
constexpr double rounding_s = 2.0 / 90000;  // Of two MPEG timestamps.

/// How many frames were lost, if the jump tells. One frame too few would put all that follows 21 µs early.
std::optional<std::int64_t> frames_lost(double jump_s, int frames, int sample_rate, bool exact) {
    if (jump_s > longest_loss_s || jump_s < -furthest_back_s) return std::nullopt;
    if (exact) return std::llround(jump_s * sample_rate);
    const std::int64_t whole = frames * std::llround(jump_s * sample_rate / frames);  // Codecs lose whole packets.
    if (whole != 0 && std::abs(jump_s - static_cast<double>(whole) / sample_rate) > rounding_s) return std::nullopt;
    return whole;
}

}  // namespace

std::int64_t FeedCounter::count(double stamp_s, int frames, int sample_rate) {
    const auto lost =
        sample_rate == sample_rate_ ? frames_lost(stamp_s - next_stamp_s_, frames, sample_rate, exact_) : std::nullopt;
    if (!lost && sample_rate_ != 0) ++epoch_;
    const std::int64_t frame = lost ? next_frame_ + *lost : std::llround(stamp_s * sample_rate);
    sample_rate_ = sample_rate;
    next_frame_ = frame + frames;
    next_stamp_s_ = stamp_s + static_cast<double>(frames) / sample_rate;
    lead_s_ = static_cast<double>(frame) / sample_rate - stamp_s;
    return frame;
}

}  // namespace fieldloom::media
