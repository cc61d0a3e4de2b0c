#pragma once

#include <cstdint>

namespace fieldloom::media {

/// Recovers a sender's sample counter from its packets' timestamps.
class FeedCounter {
public:
    /// `exact`: the timestamps are that counter, as RTP's are. Others are rounded, and may stray a little.
    explicit FeedCounter(bool exact) : exact_(exact) {}

    /// The count at the first of `frames` that are stamped `stamp_s`.
    std::int64_t count(double stamp_s, int frames, int sample_rate);

    std::uint32_t epoch() const { return epoch_; }
    /// A timestamp of another stream as the count would have it, in seconds.
    double device_s(double stamp_s) const { return stamp_s + lead_s_; }
    /// Where the latest frames end.
    double next_stamp_s() const { return next_stamp_s_; }

private:
    bool exact_;
    int sample_rate_ = 0;
    std::uint32_t epoch_ = 0;
    std::int64_t next_frame_ = 0;
    double next_stamp_s_ = 0;
    double lead_s_ = 0;
};

}  // namespace fieldloom::media
