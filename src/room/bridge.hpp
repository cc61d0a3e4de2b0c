#pragma once

#include <cstdint>
#include <vector>

#include "fieldloom/audio/spectrum.hpp"
#include "fieldloom/evidence/frame.hpp"
#include "fieldloom/room/window.hpp"

namespace fieldloom::room {

/// The key of the rolling texture that the bridge declares, and the id of its intent.
constexpr evidence::Key spectrum_key = "room/spectrum";

struct BridgeSetup {
    audio::BandScale scale;
    std::uint32_t ages = 64;
    double origin_s = 0;  ///< Room time at which step 0 begins.
    double step_s = 1.0 / 30;
};

/// Maps the window to evidence. The result depends on the window and the step alone: the bridge reads no device,
/// draws nothing, owns no timer, and keeps nothing between calls but storage.
class Bridge {
public:
    /// The window must outlive the bridge, and gain no streams meanwhile.
    Bridge(const Window& window, const BridgeSetup& setup);

    /// The room time up to which the window must be filled before `step` is mapped.
    double needs_until_s(std::uint64_t step) const;

    /// Adds the spectrum's resource and intent to the frame, and an observation and a constraint for each stream
    /// that recorded the whole step. Lane N is stream N. The payload lasts until the next call.
    void map(std::uint64_t step, evidence::Frame& frame);

private:
    evidence::TimeRange time_of(std::uint64_t step) const;
    void measure(std::size_t lane, evidence::TimeRange time, std::span<float> column);

    const Window& window_;
    BridgeSetup setup_;
    std::vector<audio::SpectrumAnalyser> analysers_;
    std::vector<evidence::Key> sensors_;
    double reach_s_ = 0;  ///< How far any analysis looks from the middle of a step.
    std::vector<float> samples_;
    std::vector<float> columns_;
};

}  // namespace fieldloom::room
