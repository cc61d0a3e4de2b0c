#pragma once

#include <deque>
#include <functional>

#include "fieldloom/clients/rig/live/camera_player.hpp"
#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/clients/room/program/parts.hpp"
#include "fieldloom/room/live/engine.hpp"
#include "fieldloom/room/live_director.hpp"

namespace fieldloom::clients::rig {

/// The live program: the director's camera, or the spectrum where there is none. It belongs to the picture thread,
/// and owns the rolling window.
class Program final : host::Client {
public:
    /// The rig and the engine must outlive it.
    Program(const room::Rig& rig, room::Engine& engine, bool vulkan);

    /// Makes a frame that counts for nothing, so that the first real one need not wait for Vulkan or FFmpeg.
    void warm_up();
    /// Makes frame N, which is at room time N over the rate. Numbers must rise, and may skip.
    void step(std::uint64_t number);
    evidence::Extent size() const { return size_; }
    const Pixels& picture() const { return picture_; }
    /// All that the last step stated. It lasts until the next.
    const evidence::Frame& frame() const { return view_.last_frame(); }
    const room::Window& window() const { return window_; }

    /// The sources that have sent a picture or that the rig says will, in the order of the keys from 1.
    const std::vector<std::string>& cameras() const { return cameras_; }
    /// That source's picture at the last step, fitted to a size. Null if it had none.
    Pixels picture_of(std::string_view source, evidence::Extent size);
    /// The packet that holds it. Null likewise.
    const room::KeptPacket* packet_of(std::string_view source) const;

    /// Names the cameras that are known to show whoever speaks now. That then counts for more than which microphone is
    /// loud, except where the rig says whom a camera shows.
    void prefer(std::vector<std::string> cameras) { preferred_ = std::move(cameras); }
    /// Its cameras count as in cameras().
    room::LiveDirector& director() { return director_; }
    const room::LiveDirector& director() const { return director_; }
    files::ProgramRecord record() const { return files::record_of(view_.run()); }

private:
    void state(std::uint64_t number, evidence::Frame& frame) override;
    void fill_window();
    void add_camera(const std::string& name);
    void heed_preference(std::vector<bool>& talking) const;
    std::optional<std::size_t> direct(double time_s);
    void observe_cameras(std::optional<std::size_t> on_air, evidence::TimeRange step);
    bool shows_spectrum(double time_s);
    void keep(const render::Picture& picture);

    const room::Rig& rig_;
    room::Engine& engine_;
    bool vulkan_;
    evidence::Extent size_;
    double step_s_;
    room::Window window_;
    std::optional<files::SpectrumPicture> spectrum_;
    std::optional<bool> draws_spectrum_;
    files::BlackClient black_;

    std::vector<std::string> cameras_;
    std::deque<CameraPlayer> players_;  ///< One for each of the window's cameras.
    std::vector<std::size_t> numbers_;  ///< Likewise: its place in `cameras_`.
    room::Pairing pairing_;
    room::LiveDirector director_;
    std::size_t sources_;
    std::vector<std::string> preferred_;

    host::FileView view_;
    Pixels on_air_;
    Pixels picture_;
};

}  // namespace fieldloom::clients::rig
