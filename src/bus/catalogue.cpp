#include "fieldloom/bus/catalogue.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "fieldloom/bus/mapping.hpp"

namespace fieldloom::bus {
namespace {

constexpr std::uint32_t most_ring_frames = 1U << 22;
constexpr double latest_s = 1e10;  // Past any clock, and its frames still fit 64 bits.

/// The compiler may not read it a second time, after it was checked.
template <class Number>
Number once(const Number& shared) {
    return *static_cast<const volatile Number*>(&shared);
}

std::shared_ptr<const Directory> map_directory(const core::Descriptor& memory, std::size_t bytes) {
    return std::static_pointer_cast<const Directory>(map_memory(memory, bytes, Access::read));
}

}  // namespace

std::string key_of(const Sound& sound) {
    return sound.kind == SoundKind::stem ? "stem/" + sound.name : sound.name;
}

std::optional<Catalogue> Catalogue::open(const core::Descriptor& memory) {
    const std::shared_ptr<const Directory> head = map_directory(memory, sizeof(Directory));
    if (!head) return std::nullopt;
    const std::uint32_t rate = once(head->sample_rate);
    const std::uint32_t ring_frames = once(head->ring_frames);
    if (rate < lowest_sample_rate || rate > highest_sample_rate || !std::has_single_bit(ring_frames) ||
        ring_frames > most_ring_frames) {
        return std::nullopt;
    }
    Catalogue catalogue;
    catalogue.setup_ = {.name = "", .sample_rate = rate};
    catalogue.ring_frames_ = ring_frames;
    if (head->shares_images != 0) catalogue.gpu_ = head->gpu;
    catalogue.directory_ = map_directory(memory, place_of_sound(most_sounds, ring_frames));
    return catalogue.directory_ ? catalogue.renewed() : std::nullopt;
}

bool Catalogue::is_current() const {
    return directory_->sound_count == setup_.sounds.size() && directory_->camera_count == setup_.cameras.size();
}

std::optional<Catalogue> Catalogue::renewed() const {
    const std::uint32_t sounds = directory_->sound_count;
    const std::uint32_t cameras = directory_->camera_count;
    if (sounds > most_sounds || cameras > most_cameras) return std::nullopt;
    Catalogue result = *this;
    Setup& setup = result.setup_;
    while (setup.cameras.size() < cameras) setup.cameras.push_back(directory_->cameras[setup.cameras.size()].string());
    while (setup.sounds.size() < sounds) {
        const SharedSound& shared = directory_->sounds[setup.sounds.size()];
        setup.sounds.push_back({shared.name.string(), once(shared.kind), once(shared.channels)});
        if (!is_well_formed(setup.sounds.back())) return std::nullopt;
    }
    return result;
}

std::optional<ClockLine> Catalogue::clock() const {
    const SharedClock& shared = directory_->clock;
    const std::uint64_t version = shared.version;
    const ClockLine line{shared.room_s, shared.due_s, shared.pace};
    const bool is_whole = version != 0 && version % 2 == 0 && shared.version == version;
    const bool is_sane = std::abs(line.room_s) < latest_s && std::abs(line.due_s) < latest_s &&
                         std::abs(line.pace - 1) <= most_pace_error;
    return is_whole && is_sane ? std::optional(line) : std::nullopt;
}

Catalogue::Range Catalogue::read(std::size_t sound, std::uint32_t channel, std::int64_t first_frame,
                                 std::span<float> samples) const {
    const SharedSound& shared = directory_->sounds[sound];
    const auto* place = reinterpret_cast<const std::byte*>(directory_.get()) + place_of_sound(sound, ring_frames_);
    const float* ring = reinterpret_cast<const float*>(place) + channel * ring_frames_;
    const std::int64_t end = shared.end;
    for (std::int64_t done = 0; done < std::ssize(samples);) {
        const std::int64_t at = (first_frame + done) & (ring_frames_ - 1);
        const std::int64_t count = std::min(std::ssize(samples) - done, ring_frames_ - at);
        std::copy_n(ring + at, count, samples.begin() + done);
        done += count;
    }
    // Read last, so that it also rules out what was overwritten during the copy.
    std::atomic_thread_fence(std::memory_order_acquire);
    const std::int64_t first = shared.first;
    const auto place_of = [&](std::int64_t frame) {
        return samples.begin() + (std::clamp(frame, first_frame, first_frame + std::ssize(samples)) - first_frame);
    };
    std::fill(samples.begin(), place_of(first), 0.0F);
    std::fill(place_of(end), samples.end(), 0.0F);
    // One such sample would silence a whole broadcast, by way of OBS's filters and encoder.
    for (float& sample : samples) sample = std::abs(sample) < 1e4F ? sample : 0;
    return {first, end};
}

const SharedRing& Catalogue::ring(std::uint32_t feed, Transport transport) const {
    return directory_->rings.at(feed).at(static_cast<std::size_t>(transport));
}

}  // namespace fieldloom::bus
