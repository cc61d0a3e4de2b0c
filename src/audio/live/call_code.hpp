#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

/// What a call is made of: four short notes, a long slur that is the same in every call, and four more notes.
/// Every time is a multiple of 10 ms, so that a call is the same wave at every sample rate.
namespace fieldloom::audio::call_code {

inline constexpr int ticks_per_s = 100;
inline constexpr int slot_ticks = 70;
inline constexpr int note_ticks = 4;
inline constexpr int slur_ticks = 10;
inline constexpr int notes = 8;
inline constexpr int slur_tick = notes / 2 * note_ticks;
inline constexpr int call_ticks = notes * note_ticks + slur_ticks;
inline constexpr std::int64_t slots = 1 << 20;

/// A note is one of 16 glides, and so spells four bits.
inline constexpr int glides = 16;
inline constexpr int slur = glides;
inline constexpr double lowest_hz = 2100;
inline constexpr double highest_hz = 9300;

using Spelling = std::array<int, notes>;

constexpr int tick_of_note(int note) {
    return note * note_ticks + (note < notes / 2 ? 0 : slur_ticks);
}

/// A glide or the slur, of amplitude 1. The real part is what is played.
std::vector<std::complex<float>> wave_of(int shape, int sample_rate);

/// When a slot's call begins. Calls are unevenly spaced, so that the song as a whole has no period.
std::int64_t start_tick(std::int64_t slot, std::uint32_t key);

/// Twenty bits of the slot's number and twelve that check them against the key.
Spelling spell(std::int64_t slot, std::uint32_t key);
std::optional<std::int64_t> slot_of(const Spelling& spelling, std::uint32_t key);

}  // namespace fieldloom::audio::call_code
