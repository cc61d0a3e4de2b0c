#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace fieldloom::optics::schedule {

/// The output function of SplitMix64 (Steele, Lea and Flood 2014).
constexpr std::uint64_t scramble(std::uint64_t value) {
    value += 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 30U) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27U) * 0x94d049bb133111ebU;
    return value ^ value >> 31U;
}

/// Tells contents apart, but is no defence against one who seeks a collision. `before` chains several calls.
inline std::uint64_t hash_of(std::span<const std::byte> bytes, std::uint64_t before = 0) {
    std::uint64_t hash = scramble(before + bytes.size());
    for (std::size_t at = 0; at < bytes.size(); at += sizeof hash) {
        std::uint64_t word = 0;
        std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
        hash = scramble(hash ^ word);
    }
    return hash;
}

}  // namespace fieldloom::optics::schedule
