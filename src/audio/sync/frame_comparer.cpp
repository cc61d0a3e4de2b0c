#include "fieldloom/audio/sync/frame_comparer.hpp"

#include <cmath>

#include "fieldloom/audio/resampler.hpp"

namespace fieldloom::audio {

FrameComparer::FrameComparer(const Signal& a, const Signal& b) : a_(&a), b_(&b) {}

const CrossFrame& FrameComparer::compare(const Lock& lock) {
    static const Resampler resampler(32, 1);
    constexpr std::int64_t half = frame_size / 2;

    a_->read(std::llround(lock.a_s * analysis_rate) - half, a_fft_.samples());
    apply_window(a_fft_.samples(), window_, a_fft_.samples());
    a_fft_.forward();

    const double step = 1 + lock.rate;
    const double position = lock.b_s() * analysis_rate - half * step;
    const std::int64_t first = std::llround(position) - resampler.reach();
    b_samples_.resize(static_cast<std::size_t>(frame_size * step) + 2 * resampler.reach() + 2);
    b_->read(first, b_samples_);
    resampler.read(b_samples_, position - static_cast<double>(first), step, b_fft_.samples());
    apply_window(b_fft_.samples(), window_, b_fft_.samples());
    b_fft_.forward();

    make_cross_frame(a_fft_.bins(), b_fft_.bins(), *frame_);
    return *frame_;
}

}  // namespace fieldloom::audio
