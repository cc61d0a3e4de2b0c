#pragma once

#include <memory>
#include <span>

#include "fieldloom/bus/setup.hpp"
#include "fieldloom/core/value.hpp"
#include "fieldloom/render/view.hpp"

namespace fieldloom::host {

/// Puts a run's pictures and sound on the program bus, which OBS reads. It never waits for a consumer, and a picture
/// that nobody watches costs nothing.
///
/// Pictures and sound are stamped in room time. Show each picture as soon as it is finished, in real time: those calls
/// tell OBS how room time runs, and sound is played in step with them. Sound may come up to 2 s before its picture, and
/// up to 60 ms after it.
class Publisher {
public:
    /// Throws core::BadInput if the bus's name is malformed or in use.
    /// The device must outlive the publisher.
    Publisher(gpu::Device& device, const bus::Setup& setup);
    ~Publisher();

    /// Any thread may add to the setup. What is past the bus's limits is left out, with a warning.
    std::optional<std::size_t> add_sound(const bus::Sound& sound);
    void add_camera(const std::string& name);

    /// The program, in either layout and any size. These calls run the device, so they belong to its thread, between
    /// the frame loop's steps or in a sink. A view's picture never leaves the GPU.
    void show(const render::View& view, double room_s);
    void show(const render::Picture& picture, double room_s);

    /// In place of those, for a run without pictures: that room time is now.
    void keep_time(double room_s);

    /// Cameras are counted as in the setup. Show one only if it is watched, beside the program of that room time.
    bool is_watched(std::size_t camera) const;
    void show_camera(std::size_t camera, const render::Picture& picture, double room_s);

    /// Frame N is at room time N / sample_rate, and what is skipped is silence. It neither allocates, locks nor makes a
    /// system call. Any thread may call, one at a time for each of the setup's sounds.
    void play(std::size_t sound, std::int64_t first_frame, std::span<const float> interleaved) noexcept;

    /// The "obs" entry of receipt.json, as it is now; core::to_json() prints it. Any thread may call.
    core::Value receipt() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::host
