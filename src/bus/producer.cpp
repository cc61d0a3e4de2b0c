#include "fieldloom/bus/producer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "fieldloom/bus/mapping.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"

namespace fieldloom::bus {
namespace {

constexpr double shortest_ring_s = 2.5;

std::nullopt_t leave_out(const std::string& name, std::uint32_t most, const char* things) {
    core::log(core::Severity::warning,
              fmt::format("OBS does not get '{}': a bus has at most {} {}", name, most, things));
    return std::nullopt;
}

std::shared_ptr<void> map_own(const core::Descriptor& memory, std::size_t bytes) {
    std::shared_ptr<void> mapped = map_memory(memory, bytes, Access::write);
    if (!mapped) throw core::Failure(fmt::format("there is no room for {} MB of shared memory", bytes / 1000000));
    return mapped;
}

}  // namespace

Canvas make_memory_canvas(Size size) {
    Canvas canvas{make_memory(size.bytes()), size.bytes()};
    canvas.surface = map_own(canvas.descriptor, canvas.bytes);
    return canvas;
}

Producer::Producer(const Setup& setup, const std::optional<GpuIdentity>& gpu)
    : setup_{setup.name, setup.sample_rate},
      ring_frames_(std::bit_ceil(static_cast<std::size_t>(shortest_ring_s * setup.sample_rate))) {
    if (setup.sample_rate < lowest_sample_rate || setup.sample_rate > highest_sample_rate) {
        throw core::BadInput(fmt::format("--obs carries sound at {} to {} Hz, not {}", lowest_sample_rate,
                                         highest_sample_rate, setup.sample_rate));
    }
    const std::size_t bytes = place_of_sound(most_sounds, ring_frames_);
    core::Descriptor memory = make_memory(bytes);
    directory_ = std::static_pointer_cast<Directory>(map_own(memory, bytes));
    directory_->sample_rate = setup.sample_rate;
    directory_->ring_frames = ring_frames_;
    directory_->shares_images = gpu ? 1 : 0;
    directory_->gpu = gpu.value_or(GpuIdentity{});
    for (auto& feed : directory_->rings) {
        for (SharedRing& shared : feed) rings_.emplace_back(shared);
    }
    doorway_.emplace(setup.name, std::move(memory), directory_->camera_count);
    for (const Sound& sound : setup.sounds) add_sound(sound);
    for (const std::string& camera : setup.cameras) add_camera(camera);
}

std::optional<std::size_t> Producer::add_sound(const Sound& sound) {
    if (!is_well_formed(sound)) throw std::logic_error("a bus cannot carry such a sound");
    const std::scoped_lock lock(doorway_->mutex);
    const std::size_t number = setup_.sounds.size();
    if (number == most_sounds) return leave_out(sound.name, most_sounds, "sounds");
    SharedSound& shared = directory_->sounds[number];
    shared.name = Text::of(sound.name);
    shared.kind = sound.kind;
    shared.channels = sound.channels;
    std::byte* place = reinterpret_cast<std::byte*>(directory_.get()) + place_of_sound(number, ring_frames_);
    const std::span samples(reinterpret_cast<float*>(place), sound.channels * ring_frames_);
    std::ranges::fill(samples, 0.0F);  // So that the audio thread waits for no page.
    sounds_[number].emplace(shared, samples, sound.channels);
    setup_.sounds.push_back(sound);
    directory_->sound_count = number + 1;
    return number;
}

void Producer::add_camera(const std::string& name) {
    const std::scoped_lock lock(doorway_->mutex);
    const std::size_t number = setup_.cameras.size();
    if (number == most_cameras) {
        leave_out(name, most_cameras, "cameras");
        return;
    }
    directory_->cameras[number] = Text::of(name);
    setup_.cameras.push_back(name);
    directory_->camera_count = number + 1;
}

PictureRing& Producer::ring(std::uint32_t feed, Transport transport) {
    return rings_.at(feed * transports.size() + static_cast<std::size_t>(transport));
}

void Producer::keep_time(double room_s, double finished_s) {
    const std::scoped_lock lock(doorway_->mutex);
    if (!clock_.observe(room_s, finished_s)) return;
    SharedClock& shared = directory_->clock;
    shared.version = ++clock_version_;
    shared.room_s = clock_.line().room_s;
    shared.due_s = clock_.line().due_s;
    shared.pace = clock_.line().pace;
    shared.version = ++clock_version_;
}

bool Producer::is_watched(std::uint32_t feed) {
    if (feed >= most_feeds) return false;
    const std::scoped_lock lock(doorway_->mutex);
    return std::ranges::any_of(transports, [&](Transport transport) {
        doorway_->list_watchers(feed, transport, watchers_);
        return !watchers_.empty() || ring(feed, transport).depth() > 0;
    });
}

void Producer::publish(std::uint32_t feed, Transport transport, double room_s, double offered_s,
                       const Painter& painter) {
    PictureRing& chosen = ring(feed, transport);
    std::unique_lock lock(doorway_->mutex);
    doorway_->list_watchers(feed, transport, watchers_);
    const std::optional<std::size_t> slot = chosen.take(watchers_, offered_s);
    if (!slot) return;
    lock.unlock();

    if (chosen.surface(*slot, painter.size) == nullptr) chosen.furnish(*slot, painter.size, painter.make());
    painter.paint(chosen.surface(*slot, painter.size));

    lock.lock();
    doorway_->list_watchers(feed, transport, watchers_);
    chosen.commit(*slot, watchers_, clock_.line().due_at(room_s), offered_s);
}

}  // namespace fieldloom::bus
