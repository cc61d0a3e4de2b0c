#pragma once

#include <atomic>
#include <vector>

#include "fieldloom/audio/dsp/setup.hpp"
#include "fieldloom/audio/dsp/step.hpp"

namespace fieldloom::audio::dsp {

/// Places the parts of a mix around a listener in first-order Ambisonics, and folds that down to stereo.
class Bed {
public:
    /// AmbiX's W, Y, Z and X (ACN order, SN3D weights: X is ahead, Y to the left, Z up), then left and right.
    using Channels = std::array<Step, 6>;

    /// Microphones with no position are spread across the front, from left to right.
    explicit Bed(const ChainSetup& setup);

    /// Any thread. The source glides there in about 0.2 s.
    void steer(std::size_t source, const Position& talker) noexcept;

    void add(std::size_t source, const Step& part) noexcept;
    /// Ends a step. What was added comes out `Limiter::latency` late, under the mix's ceiling in every channel.
    void finish(Channels& out) noexcept;

private:
    using Direction = std::array<float, 3>;  ///< Y, Z, X.

    struct Place {
        std::array<std::atomic<float>, 3> target;
        Direction from{};
        Direction to{};
    };

    Position centre_{};
    double facing_;
    float glide_;
    std::vector<Place> places_;
    Channels sum_{};
    Limiter limiter_;
};

}  // namespace fieldloom::audio::dsp
