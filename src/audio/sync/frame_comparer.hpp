#pragma once

#include <memory>
#include <vector>

#include "fieldloom/audio/sync/cross_spectrum.hpp"

namespace fieldloom::audio {

/// How device B's clock stands against device A's at one moment.
struct Lock {
    double a_s = 0;
    double lag_s = 0;  ///< B's time less A's.
    double rate = 0;   ///< The lag's change each second: positive when B runs fast.

    double b_s() const { return a_s + lag_s; }
    /// The same straight line at another time.
    Lock at(double time_s) const { return {time_s, lag_s + rate * (time_s - a_s), rate}; }
};

/// Cuts the same moment out of two devices, with B resampled onto A's clock. For one thread at a time.
class FrameComparer {
public:
    FrameComparer(const Signal& a, const Signal& b, Emphasis emphasis = Emphasis::even);

    /// The frame centred on `lock.a_s`, which must fall on a sample. Valid until the next call.
    const CrossFrame& compare(const Lock& lock);

    /// The spectra behind the last frame.
    std::span<const Complex> a_bins() { return a_fft_.bins(); }
    std::span<const Complex> b_bins() { return b_fft_.bins(); }

private:
    const Signal* a_;
    const Signal* b_;
    Emphasis emphasis_;
    RealFft a_fft_{frame_size};
    RealFft b_fft_{frame_size};
    std::vector<float> b_samples_;
    std::unique_ptr<CrossFrame> frame_ = std::make_unique<CrossFrame>();
};

}  // namespace fieldloom::audio
