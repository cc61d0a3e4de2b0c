#pragma once

// What the two sides of a bus share and send each other. docs/obs.md describes the protocol.
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "fieldloom/bus/setup.hpp"

namespace fieldloom::bus {

/// Any change to this file needs a new number.
constexpr std::uint32_t format = 1;

constexpr std::uint32_t most_sounds = 256;
constexpr std::uint32_t most_channels = 4;
constexpr std::uint32_t lowest_sample_rate = 4000;
constexpr std::uint32_t highest_sample_rate = 768000;
constexpr std::uint32_t most_cameras = 32;
constexpr std::uint32_t most_side = 16384;
constexpr std::uint32_t most_consumers = 64;
constexpr std::uint32_t most_watchers = 8;  ///< Of one ring.
constexpr std::uint32_t spare_slots = 2;    ///< The newest picture's, and one to draw in.
constexpr std::uint32_t most_slots = most_watchers + spare_slots;
constexpr double longest_hold_s = 1;
constexpr double most_pace_error = 0.004;

inline bool is_well_formed(const Sound& sound) {
    if (sound.kind == SoundKind::bed) return sound.channels == most_channels;
    return sound.kind < SoundKind::bed && (sound.channels == 1 || sound.channels == 2);
}

/// Feed 0 is the program, and the cameras follow it.
constexpr std::uint32_t most_feeds = 1 + most_cameras;
constexpr std::uint32_t no_feed = UINT32_MAX;

/// CLOCK_MONOTONIC, which is OBS's clock too.
inline double now_s() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Pictures are rows of R, G, B and A from the top down, with sRGB's codes and straight alpha.
enum class Transport : std::uint32_t { shared_image, shared_memory };
constexpr std::array transports{Transport::shared_image, Transport::shared_memory};

/// Why a consumer asked for shared memory.
enum class Fallback : std::uint32_t { none, chosen, cannot_export, cannot_import, another_gpu, import_failed };

constexpr const char* describe(Fallback fallback) {
    switch (fallback) {
        case Fallback::chosen:
            return "it was chosen in the source's properties";
        case Fallback::cannot_export:
            return "Fieldloom's Vulkan driver cannot share images";
        case Fallback::cannot_import:
            return "the OpenGL driver cannot import images";
        case Fallback::another_gpu:
            return "the two programs are on different GPUs or drivers";
        case Fallback::import_failed:
            return "the OpenGL driver refused the image";
        default:
            return "";
    }
}

struct Size {
    std::uint32_t width = 0;
    std::uint32_t height = 0;

    std::uint64_t bytes() const { return std::uint64_t{4} * width * height; }
    bool operator==(const Size&) const = default;
};

/// Images pass only between equal devices and drivers.
struct GpuIdentity {
    std::array<std::uint8_t, 16> device{};
    std::array<std::uint8_t, 16> driver{};

    bool operator==(const GpuIdentity&) const = default;
};

/// UTF-8. It need not end in a zero.
struct Text {
    std::array<char, 320> bytes{};

    static Text of(std::string_view text) {
        Text result;
        std::size_t kept = std::min(text.size(), result.bytes.size());
        while (kept > 0 && kept < text.size() && (text[kept] & 0xC0) == 0x80) --kept;
        text.copy(result.bytes.data(), kept);
        return result;
    }

    std::string string() const {
        const std::string all(bytes.begin(), bytes.end());
        return all.substr(0, all.find('\0'));
    }
};

/// When the picture of a room time is due in a consumer.
struct ClockLine {
    double room_s = 0;
    double due_s = 0;  ///< As now_s() counts.
    double pace = 1;   ///< Room seconds in one of the consumer's.

    double due_at(double room_time_s) const { return due_s + (room_time_s - room_s) / pace; }
    double room_at(double time_s) const { return room_s + (time_s - due_s) * pace; }
};

static_assert(std::atomic<double>::is_always_lock_free && std::atomic<std::uint64_t>::is_always_lock_free);

struct SharedClock {
    std::atomic<std::uint64_t> version;  ///< Odd while the rest changes, and 0 before the first picture.
    std::atomic<double> room_s;
    std::atomic<double> due_s;
    std::atomic<double> pace;
};

/// Each channel is a ring of `ring_frames` floats. They follow the Directory.
struct SharedSound {
    Text name;
    SoundKind kind;
    std::uint32_t channels;
    std::atomic<std::int64_t> first;  ///< The oldest frame of room time that is kept. It moves before the samples do.
    std::atomic<std::int64_t> end;    ///< It moves after them.
};

struct SharedSlot {
    std::atomic<std::uint64_t> frame;   ///< Counted from 1. It is 0 unless the slot holds a whole picture.
    std::atomic<std::uint64_t> serial;  ///< Of its memory; see SlotMessage.
    std::atomic<double> due_s;
    std::atomic<double> offered_s;  ///< When the producer was handed the picture.
};

struct SharedRing {
    std::atomic<std::uint64_t> produced;  ///< The producer's fence: the last frame whose GPU work is complete.
    std::array<SharedSlot, most_slots> slots;
};

/// The producer writes it, and consumers map it only to read.
struct Directory {
    std::uint32_t sample_rate;
    std::uint32_t ring_frames;               ///< A power of two.
    std::atomic<std::uint32_t> sound_count;  ///< These two grow once the new entry is written.
    std::atomic<std::uint32_t> camera_count;
    std::uint32_t shares_images;
    GpuIdentity gpu;
    SharedClock clock;
    std::array<Text, most_cameras> cameras;
    std::array<SharedSound, most_sounds> sounds;
    std::array<std::array<SharedRing, transports.size()>, most_feeds> rings;
};

/// Where a sound's rings begin, in bytes from the Directory. Every sound has its place; only those in use take memory.
constexpr std::size_t place_of_sound(std::size_t sound, std::size_t ring_frames) {
    return sizeof(Directory) + sound * most_channels * ring_frames * sizeof(float);
}

/// One consumer writes it. It holds the slot of the frame `claimed` for as long as that is past `consumed`.
struct Seat {
    std::atomic<std::uint64_t> claimed;
    std::atomic<std::uint64_t> consumed;  ///< The consumer's fence: the last frame whose GPU work is complete.
    // The rest is for the receipt.
    std::atomic<std::uint64_t> copied;
    std::atomic<std::uint64_t> discarded;
    std::atomic<double> total_delay_s;  ///< From each picture's offer until its copy was complete.
    std::atomic<double> worst_delay_s;
    std::atomic<std::uint64_t> sample_rate;
    std::atomic<std::uint64_t> jumps;
    std::array<std::atomic<std::uint64_t>, most_sounds> played_frames;
    std::array<std::atomic<std::uint64_t>, most_sounds> late_frames;
};

/// The producer's first message, with the Directory attached. Every format starts so.
struct Welcome {
    std::uint32_t format = bus::format;
};

/// A consumer's only message, with its Seat attached.
struct Request {
    std::uint32_t feed = no_feed;
    Fallback fallback = Fallback::none;
    Text application;
    Text plugin;  ///< The path of the file that was loaded.

    Transport transport() const {
        return fallback == Fallback::none ? Transport::shared_image : Transport::shared_memory;
    }
};

/// The producer's further messages, each with a slot's new memory attached.
struct SlotMessage {
    std::uint64_t slot = 0;
    std::uint64_t serial = 0;  ///< Never 0, and never used again.
    Size size;
    std::uint64_t bytes = 0;  ///< Of the allocation, which for an image may be more than its pixels need.
};

}  // namespace fieldloom::bus
