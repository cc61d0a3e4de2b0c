#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "fieldloom/audio/resampler.hpp"
#include "fieldloom/room/live/rig.hpp"
#include "fieldloom/room/live/simulation/voice.hpp"

namespace fieldloom::room {

/// A talker or a loudspeaker, and the last seconds of what it gave out. Times are true times.
class Emitter {
public:
    /// Fills the samples from that frame on.
    using Signal = std::function<void(std::int64_t frame, std::span<float> samples)>;

    /// Frame N leaves it at `latency_s + N / true_hz`.
    Emitter(Position position, double true_hz, double latency_s, Signal signal);

    /// Asks the signal for all that is handed over by then.
    void run_to(double time_s);
    /// The peak of the last few milliseconds before that time.
    float level_at(double time_s) const;

private:
    friend class AirPath;

    void add_to(std::int64_t first, float gain, std::span<float> sum) const;

    Position position_;
    double true_hz_;
    double latency_s_;
    Signal signal_;
    std::vector<float> ring_;
    std::int64_t end_ = 0;
    std::int64_t loud_end_ = 0;  ///< From here on it has been silent.
};

/// The way from an emitter to one microphone.
class AirPath {
public:
    /// The emitter must outlive the path.
    AirPath(const Emitter& emitter, Position microphone, double echo, Dice& dice);

    /// Adds what is heard at `time_s + i * step_s`.
    void add_heard(const audio::Resampler& resampler, double time_s, double step_s, std::span<float> samples);

private:
    struct Arrival {
        int lag = 0;  ///< In the emitter's frames, after the direct sound.
        float gain = 0;
    };

    const Emitter* emitter_;
    double flight_s_;
    std::array<Arrival, 4> arrivals_;
    std::vector<float> echoed_;
    std::vector<float> heard_;
};

}  // namespace fieldloom::room
