#include "fieldloom/room/live/intake.hpp"

#include <chrono>
#include <cmath>

namespace fieldloom::room {
namespace {

constexpr double usual_rate = 48000;
constexpr double shortest_usual_block = 32;
constexpr std::int64_t largest_count = std::int64_t{1} << 52;  // A double holds these exactly.

bool makes_sense(const SoundBlock& block) {
    return source_may_have(block.channels, block.sample_rate) && block.device_frame > -largest_count &&
           block.device_frame < largest_count && std::isfinite(block.arrival_s + block.captured_s.value_or(0));
}

}  // namespace

double host_time_s() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

SoundInlet::SoundInlet(int channels, double seconds)
    : blocks_(static_cast<std::size_t>(seconds * usual_rate / shortest_usual_block)),
      samples_(static_cast<std::size_t>(seconds * usual_rate * channels)),
      popped_(longest_block) {}

bool SoundInlet::push(SoundBlock block, std::span<const float> interleaved) noexcept {
    const auto drop = [&] {
        dropped_.fetch_add(1, std::memory_order_relaxed);
        return false;
    };
    if (!makes_sense(block)) return drop();
    const auto channels = static_cast<std::size_t>(block.channels);
    while (interleaved.size() >= channels) {
        const std::size_t frames = std::min(interleaved.size(), longest_block) / channels;
        if (blocks_.room() == 0 || !samples_.push_all(interleaved.first(frames * channels))) return drop();
        block.frames = static_cast<int>(frames);
        blocks_.push(block);
        interleaved = interleaved.subspan(frames * channels);
        block.device_frame += block.frames;
        if (block.captured_s) *block.captured_s += static_cast<double>(frames) / block.sample_rate;
    }
    return true;
}

std::span<const float> SoundInlet::pop(SoundBlock& block) noexcept {
    if (!blocks_.pop(block)) return {};
    const auto samples = std::span(popped_).first(static_cast<std::size_t>(block.frames) * block.channels);
    samples_.pop_all(samples);
    return samples;
}

}  // namespace fieldloom::room
