#include "fieldloom/room/live/simulation/air.hpp"

#include <algorithm>
#include <cmath>

#include "fieldloom/audio/acoustics.hpp"

namespace fieldloom::room {
namespace {

constexpr std::int64_t ring_frames = 1 << 19;  // Holds the longest latency and flight at the highest rate.
constexpr std::int64_t chunk_frames = 256;
constexpr double nearest_metres = 0.2;

}  // namespace

Emitter::Emitter(Position position, double true_hz, double latency_s, Signal signal)
    : position_(position), true_hz_(true_hz), latency_s_(latency_s), signal_(std::move(signal)), ring_(ring_frames) {}

void Emitter::run_to(double time_s) {
    while (static_cast<double>(end_) < time_s * true_hz_) {
        const auto chunk = std::span(ring_).subspan(end_ % ring_frames, chunk_frames);
        std::ranges::fill(chunk, 0.0F);
        signal_(end_, chunk);
        end_ += chunk_frames;
        if (std::ranges::any_of(chunk, [](float sample) { return sample != 0; })) loud_end_ = end_;
    }
}

float Emitter::level_at(double time_s) const {
    std::array<float, 512> recent{};
    add_to(std::llround(time_s * true_hz_) - std::ssize(recent), 1, recent);
    return std::ranges::max(recent);
}

void Emitter::add_to(std::int64_t first, float gain, std::span<float> sum) const {
    const std::int64_t end = std::min(first + std::ssize(sum), loud_end_);
    for (std::int64_t frame = std::max({first, end_ - ring_frames, std::int64_t{0}}); frame < end;) {
        const std::int64_t count = std::min(end - frame, ring_frames - frame % ring_frames);
        const float* from = &ring_[frame % ring_frames];
        float* to = &sum[frame - first];
        for (std::int64_t i = 0; i < count; ++i) to[i] += gain * from[i];
        frame += count;
    }
}

AirPath::AirPath(const Emitter& emitter, Position microphone, double echo, Dice& dice) : emitter_(&emitter) {
    const Position& from = emitter.position_;
    const double metres = std::hypot(from[0] - microphone[0], from[1] - microphone[1], from[2] - microphone[2]);
    flight_s_ = metres / audio::speed_of_sound_m_s;
    arrivals_[0].gain = static_cast<float>(1 / std::max(metres, nearest_metres));
    // Echoes have come far, so they are weak beside a close talker.
    double gain = echo / std::max(metres, 1.0);
    for (std::size_t index = 1; index < arrivals_.size(); ++index) {
        const auto lag = static_cast<int>(dice.between(0.002, 0.009) * emitter.true_hz_);
        arrivals_[index] = {arrivals_[index - 1].lag + lag, static_cast<float>(gain)};
        gain *= -0.5;
    }
}

void AirPath::add_heard(const audio::Resampler& resampler, double time_s, double step_s, std::span<float> samples) {
    const double position = (time_s - flight_s_ - emitter_->latency_s_) * emitter_->true_hz_;
    const double step = step_s * emitter_->true_hz_;
    const std::int64_t first = std::llround(position) - resampler.reach() - 1;
    if (first - arrivals_.back().lag >= emitter_->loud_end_) return;
    echoed_.assign(std::llround(step * static_cast<double>(samples.size())) + 2 * resampler.reach() + 4, 0);
    for (const Arrival& arrival : arrivals_) emitter_->add_to(first - arrival.lag, arrival.gain, echoed_);
    heard_.resize(samples.size());
    resampler.read(echoed_, position - static_cast<double>(first), step, heard_);
    for (std::size_t i = 0; i < samples.size(); ++i) samples[i] += heard_[i];
}

}  // namespace fieldloom::room
