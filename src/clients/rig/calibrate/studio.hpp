#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fieldloom/audio/live/clock_fit.hpp"
#include "fieldloom/audio/live/flash_and_click.hpp"
#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/room/live/rig.hpp"

namespace fieldloom::clients::rig {

/// What one source heard, with silence for what was lost.
struct SoundTake {
    int sample_rate = 0;
    std::vector<std::vector<float>> channels;  ///< Those that the rig keeps.
    audio::ClockFit stamps;                    ///< From the time since its first sample onto the host's clock.
};

struct Take {
    std::map<std::string, SoundTake> sounds;  ///< By source.
    /// By source, if the cue watches: each picture's brightness, at the host time that its timestamp gives.
    std::map<std::string, std::vector<audio::Glimpse>> glimpses;
    std::optional<audio::ClockFit> played;  ///< From the time within the cue's sound onto the host's clock.
};

/// What to do during a take.
struct Cue {
    std::string label;  ///< For the progress bar.
    double seconds = 0;
    std::optional<std::size_t> loudspeaker;
    std::span<const float> sound;   ///< At the rig's rate.
    std::vector<double> flashes_s;  ///< When a simulated room is lit, from the start of the sound.
    bool watches = false;
};

/// A rig's devices, opened to be measured. A rig with no real device runs on a simulated clock, and its talkers keep
/// quiet. Files are left out.
class Studio {
public:
    /// Waits up to `patience_s` for every device to send something.
    Studio(const room::Rig& rig, double patience_s);
    ~Studio();

    /// Throws core::Failure if the cue's loudspeaker does not play, or the user interrupts.
    Take record(const Cue& cue);

    /// The sources that have sent pictures.
    std::vector<std::string> cameras() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::clients::rig
