#include "fieldloom/audio/live/call_canceller.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "fieldloom/audio/sync/signal.hpp"

namespace fieldloom::audio {
namespace {

constexpr std::int64_t ring_size = 1 << 17;
constexpr std::size_t piece = 256;

}  // namespace

CallCanceller::CallCanceller() : expected_(ring_size) {}

void CallCanceller::subtract(double device_s, double step_s, std::span<float> samples) const noexcept {
    const std::int64_t end = end_;
    const std::int64_t oldest = std::max(first_.load(), end - ring_size);
    const double step = step_s * analysis_rate;
    double position = (device_s + shift_s_) * analysis_rate;
    if (position >= static_cast<double>(end) || oldest >= end) return;
    // The lowest sample rate takes three of the ring's samples for each of its own.
    std::array<float, 4 * piece> held;
    std::array<float, piece> calls;
    for (std::size_t done = 0; done < samples.size(); done += piece, position += piece * step) {
        const std::span<float> part = samples.subspan(done, std::min(piece, samples.size() - done));
        const std::int64_t first = std::llround(position) - resampler_.reach();
        const auto count = std::min(held.size(), static_cast<std::size_t>(piece * step) + 2 * resampler_.reach() + 2);
        for (std::size_t i = 0; i < count; ++i) {
            const std::int64_t at = first + static_cast<std::int64_t>(i);
            held[i] = at >= oldest && at < end ? expected_[at & (ring_size - 1)].load(std::memory_order_relaxed) : 0;
        }
        resampler_.read(std::span(held).first(count), position - static_cast<double>(first), step,
                        std::span(calls).first(part.size()));
        for (std::size_t i = 0; i < part.size(); ++i) part[i] -= calls[i];
    }
}

void CallCanceller::expect(std::int64_t first, std::span<const float> samples) {
    if (first > end_ || first < first_) first_ = first;
    for (const float sample : samples) expected_[first++ & (ring_size - 1)].store(sample, std::memory_order_relaxed);
    end_ = first;
}

void CallCanceller::restart(double shift_s) {
    first_ = end_.load();
    shift_s_ = shift_s;
}

}  // namespace fieldloom::audio
