#pragma once

#include "fieldloom/clients/rig/live/program.hpp"
#include "fieldloom/host/publisher.hpp"

namespace fieldloom::clients::rig {

/// The live room on the program bus: its stems, mix and bed, its program and each of its cameras.
class ObsOutput final : public room::Output {
public:
    ObsOutput(const std::string& bus, int sample_rate);

    void add_track(const room::Track& track) override;
    void take(const room::FinishedBlock& block) noexcept override;

    /// On the picture thread, after the program's step to that room time.
    void show(Program& program, double room_s);
    /// In its place, if there is no program.
    void keep_time(double room_s) { publisher_.keep_time(room_s); }

    /// Any thread may ask.
    core::Value receipt() const { return publisher_.receipt(); }

private:
    /// A stem of more than two channels is a sound for each.
    struct Route {
        std::vector<std::size_t> sounds;
        std::size_t split_channels = 0;
    };

    gpu::Device device_;
    host::Publisher publisher_;
    std::array<Route, room::most_tracks> routes_;
    std::size_t cameras_ = 0;
};

/// What that track is called on the bus. Empty if it is not published.
std::vector<bus::Sound> sounds_of(const room::Track& track);

}  // namespace fieldloom::clients::rig
