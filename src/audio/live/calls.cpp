#include "fieldloom/audio/live/calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fieldloom/audio/live/call_code.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::audio {
namespace call_code {
namespace {

constexpr int check_bits = 12;
/// Multiplying by it spreads a change of slot over all notes, and multiplying by its inverse undoes that.
constexpr std::uint32_t spread = 0x9E3779B1;
constexpr std::uint32_t unspread = 0x0E8B2F51;
static_assert(spread * unspread == 1);

std::uint32_t hash(std::int64_t slot, std::uint32_t key) {
    std::uint32_t bits = static_cast<std::uint32_t>(slot & (slots - 1)) + key * spread;
    for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 15)) * spread + key;
    return bits;
}

}  // namespace

std::vector<std::complex<float>> wave_of(int shape, int sample_rate) {
    // The pitch is a parabola in time. No two glides share a slope, so that no echo of one passes for another.
    const int steepness = shape / 2;
    const double rise_hz =
        shape == slur ? lowest_hz - highest_hz : (shape % 2 == 0 ? 1 : -1) * (3200 + 450 * steepness);
    const double arch_hz = shape == slur ? -900 : steepness % 2 == 0 ? 500 : -500;
    const double start_hz = (lowest_hz + highest_hz - rise_hz) / 2;
    const int ticks = shape == slur ? slur_ticks : note_ticks;
    const double length_s = 1.0 * ticks / ticks_per_s;
    constexpr double edge_s = 0.006;

    std::vector<std::complex<float>> wave(ticks * sample_rate / ticks_per_s);
    for (std::size_t i = 0; i < wave.size(); ++i) {
        const double u = static_cast<double>(i) / static_cast<double>(wave.size());
        const double turns = length_s * u * (start_hz + u * (rise_hz / 2 + arch_hz * (2 - u * 4 / 3)));
        const double edge = std::sin(std::numbers::pi / 2 * std::min(1.0, std::min(u, 1 - u) * length_s / edge_s));
        wave[i] = std::polar(edge * edge, 2 * std::numbers::pi * turns);
    }
    return wave;
}

std::int64_t start_tick(std::int64_t slot, std::uint32_t key) {
    return slot * slot_ticks + (hash(slot, key) >> 16 & 15);
}

Spelling spell(std::int64_t slot, std::uint32_t key) {
    const std::uint32_t word =
        (static_cast<std::uint32_t>(slot) << check_bits | hash(slot, key) >> (32 - check_bits)) * spread;
    Spelling spelling;
    for (int note = 0; note < notes; ++note) spelling[note] = static_cast<int>(word >> 4 * note & 15);
    return spelling;
}

std::optional<std::int64_t> slot_of(const Spelling& spelling, std::uint32_t key) {
    std::uint32_t word = 0;
    for (int note = 0; note < notes; ++note) word |= static_cast<std::uint32_t>(spelling[note]) << 4 * note;
    const std::int64_t slot = word * unspread >> check_bits;
    return spell(slot, key) == spelling ? std::optional(slot) : std::nullopt;
}

}  // namespace call_code

CallSong::CallSong(std::uint32_t key, int sample_rate, double level_db) : key_(key), sample_rate_(sample_rate) {
    if (sample_rate % call_code::ticks_per_s != 0 || sample_rate < 2 * call_code::highest_hz) {
        throw core::BadInput(fmt::format("calls cannot be played at {} Hz; use 44100 or 48000", sample_rate));
    }
    const auto gain = static_cast<float>(std::pow(10, level_db / 20));
    for (int shape = 0; shape <= call_code::slur; ++shape) {
        std::vector<float>& note = notes_.emplace_back();
        for (const auto value : call_code::wave_of(shape, sample_rate)) note.push_back(gain * value.real());
    }
}

void CallSong::add(std::int64_t first_frame, double from_s, double until_s, std::span<float> out) const noexcept {
    using namespace call_code;
    constexpr double fade_s = 0.008;
    const std::int64_t tick_frames = sample_rate_ / ticks_per_s;
    const std::int64_t end_frame = first_frame + std::ssize(out);
    const auto add_note = [&](int shape, std::int64_t tick) {
        const std::vector<float>& note = notes_[shape];
        const std::int64_t start = tick * tick_frames;
        const std::int64_t end = std::min(end_frame, start + std::ssize(note));
        const bool fades = static_cast<double>(end) / sample_rate_ > until_s - fade_s;
        for (std::int64_t at = std::max(start, first_frame); at < end; ++at) {
            const double left =
                fades ? std::clamp((until_s - static_cast<double>(at) / sample_rate_) / fade_s, 0.0, 1.0) : 1;
            out[at - first_frame] += static_cast<float>(left * left * (3 - 2 * left)) * note[at - start];
        }
    };
    const std::int64_t slot_frames = slot_ticks * tick_frames;
    for (std::int64_t slot = std::max<std::int64_t>(0, first_frame / slot_frames); slot * slot_frames < end_frame;
         ++slot) {
        const std::int64_t start = start_tick(slot, key_);
        const double start_s = static_cast<double>(start) / ticks_per_s;
        if (start_s < from_s || start_s >= until_s) continue;
        const Spelling spelling = spell(slot, key_);
        for (int note = 0; note < notes; ++note) add_note(spelling[note], start + tick_of_note(note));
        add_note(slur, start + slur_tick);
    }
}

void CallPlayer::render(std::int64_t first_frame, std::span<float> mono) const noexcept {
    std::ranges::fill(mono, 0.0F);
    // A new turn's start is written before its end, so that reading them this way round never revives an old turn.
    const double until_s = turn->until_s;
    song.add(first_frame, turn->from_s, until_s, mono);
}

}  // namespace fieldloom::audio
