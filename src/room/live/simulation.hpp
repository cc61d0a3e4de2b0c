#pragma once

#include <memory>

#include "fieldloom/room/live/intake.hpp"

namespace fieldloom::room {

/// The rig's simulated sources and loudspeakers in a simulated room. True time is host time less `start_s`.
///
/// Sound takes the straight path, and three echoes follow it. A camera's picture carries the true time at which it
/// was taken, in milliseconds, as 24 black or white cells along its bottom edge, lowest bit first.
class SimulatedRig final : public PacedInput {
public:
    /// The rig and the intake must outlive it. With no `feed` the loudspeakers are silent.
    SimulatedRig(const Rig& rig, Intake& intake, const LoudspeakerFeed& feed, double start_s);
    ~SimulatedRig() override;

    bool advance_to(double host_s) override;

    /// Lights the room for a tenth of a second from that host time, which must be still to come.
    void flash(double host_s);

    /// Where a source's kept channel or a loudspeaker stands, also if the rig does not say.
    static Position position_of(const Rig& rig, std::size_t source, std::size_t channel = 0);
    static Position loudspeaker_position(const Rig& rig, std::size_t loudspeaker);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::room
