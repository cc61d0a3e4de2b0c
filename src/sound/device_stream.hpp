#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "fieldloom/sound/cycle_counter.hpp"
#include "fieldloom/sound/graph.hpp"

namespace fieldloom::sound {

/// One run of PipeWire's graph.
struct Cycle {
    CycleCount count;
    int sample_rate = 0;
    int frames = 0;
    double time_s = 0;  ///< When its first frame was captured or will be played, on CLOCK_MONOTONIC.
    bool muted = false;
};

/// Records or plays on one device's own clock. It is a node of its own that we link to that device alone, so the
/// device drives it, nothing is converted on the way, and no session manager moves it elsewhere.
class DeviceStream {
public:
    /// Both are called on the real-time thread.
    using Recorder = std::function<void(const Cycle&, std::span<const float> interleaved)>;
    using Player = std::function<void(const Cycle&, std::span<float> mono)>;

    static constexpr int longest_cycle = 8192;

    /// Records every channel of a source, or of what a sink plays. Doubtful cycles are left out, and counted as
    /// lost. The graph must outlive the stream. Throws core::Failure if the device has gone meanwhile.
    DeviceStream(Graph& graph, const Device& device, const std::string& name, Recorder recorder);
    /// Plays on one channel of a sink.
    DeviceStream(Graph& graph, const Device& device, const std::string& name, int channel, Player player);
    ~DeviceStream();

    /// False if a link was cut, as in a patch bay.
    bool is_linked() const;
    /// Whether another program's links have put the device under another's clock, to which PipeWire resamples it.
    bool follows_another_clock() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::sound
