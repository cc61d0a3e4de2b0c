#pragma once

#include <deque>
#include <functional>

#include "fieldloom/bus/doorway.hpp"
#include "fieldloom/bus/room_clock.hpp"
#include "fieldloom/bus/sound_ring.hpp"
#include "fieldloom/core/value.hpp"

namespace fieldloom::bus {

/// How a picture gets into a slot.
struct Painter {
    Size size;
    std::function<Canvas()> make;
    /// Given a canvas's surface. It returns when the work is complete, on the GPU too.
    std::function<void(void*)> paint;
};

/// A canvas for Transport::shared_memory, whose surface is its pixels.
Canvas make_memory_canvas(Size size);

/// The publishing side of a bus. It knows nothing of GPUs, and never waits for a consumer.
class Producer {
public:
    /// `gpu` is empty if it cannot share images. Throws core::BadInput for a name in use or an odd sample rate.
    Producer(const Setup& setup, const std::optional<GpuIdentity>& gpu);

    /// Any thread may call these. What is past the bus's limits is left out, with a warning.
    std::optional<std::size_t> add_sound(const Sound& sound);
    void add_camera(const std::string& name);

    /// These belong to one thread. keep_time() says that the program's picture of that room time is finished.
    void keep_time(double room_s, double finished_s);
    /// Also true until publish() has freed the slots of the last watcher.
    bool is_watched(std::uint32_t feed);
    /// Paints only if somebody watches that feed in that way.
    void publish(std::uint32_t feed, Transport transport, double room_s, double offered_s, const Painter& painter);

    /// See SoundRing.
    void play(std::size_t sound, std::int64_t first_frame, std::span<const float> interleaved) noexcept {
        if (sound < most_sounds && sounds_[sound]) sounds_[sound]->write(first_frame, interleaved);
    }

    /// What has been observed so far; docs/obs.md lists the keys. Any thread may call.
    core::Value receipt();

private:
    PictureRing& ring(std::uint32_t feed, Transport transport);
    std::string name_of(std::uint32_t feed) const;
    core::Value describe_peer(const Peer& peer) const;

    Setup setup_;
    std::size_t ring_frames_;
    std::shared_ptr<Directory> directory_;
    std::array<std::optional<SoundRing>, most_sounds> sounds_;
    std::deque<PictureRing> rings_;
    RoomClock clock_;
    std::uint64_t clock_version_ = 0;
    std::vector<Peer*> watchers_;
    std::optional<Doorway> doorway_;  ///< Its mutex also guards the setup, the rings and the clock.
};

}  // namespace fieldloom::bus
