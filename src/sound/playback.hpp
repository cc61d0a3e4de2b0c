#pragma once

#include <memory>
#include <span>
#include <string>

namespace fieldloom::sound {

/// A stereo stream to PipeWire's default output.
class Playback {
public:
    /// Throws core::Failure if PipeWire is not running.
    Playback(const std::string& name, int sample_rate);
    ~Playback();

    /// Queues interleaved samples and returns at once. Give about as much as time has passed. One thread at a time.
    void play(std::span<const float> samples);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::sound
