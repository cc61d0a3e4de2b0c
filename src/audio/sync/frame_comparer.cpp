#include "fieldloom/audio/sync/frame_comparer.hpp"

#include <cmath>

#include "fieldloom/audio/resampler.hpp"

namespace fieldloom::audio {
namespace {

/// Gentler slopes than Hann's, so an echo is weighted more nearly as its sound was.
std::vector<float> sine_window() {
    std::vector<float> window;
    for (const float hann : hann_window(frame_size)) window.push_back(std::sqrt(hann));
    return window;
}

}  // namespace

FrameComparer::FrameComparer(const Signal& a, const Signal& b, Emphasis emphasis)
    : a_(&a), b_(&b), emphasis_(emphasis) {}

const CrossFrame& FrameComparer::compare(const Lock& lock) {
    static const Resampler resampler(32, 1);
    static const std::vector<float> window = sine_window();
    constexpr std::int64_t half = frame_size / 2;

    a_->read(std::llround(lock.a_s * analysis_rate) - half, a_fft_.samples());
    apply_window(a_fft_.samples(), window, a_fft_.samples());
    a_fft_.forward();

    const double step = 1 + lock.rate;
    const double position = lock.b_s() * analysis_rate - half * step;
    const std::int64_t first = std::llround(position) - resampler.reach();
    b_samples_.resize(static_cast<std::size_t>(frame_size * step) + 2 * resampler.reach() + 2);
    b_->read(first, b_samples_);
    resampler.read(b_samples_, position - static_cast<double>(first), step, b_fft_.samples());
    apply_window(b_fft_.samples(), window, b_fft_.samples());
    b_fft_.forward();

    make_cross_frame(a_fft_.bins(), b_fft_.bins(), emphasis_, *frame_);
    return *frame_;
}

}  // namespace fieldloom::audio
