#pragma once

#include "fieldloom/sound/cycle_counter.hpp"

namespace fieldloom::sound {

/// One run of PipeWire's graph.
struct Cycle {
    CycleCount count;
    int sample_rate = 0;
    int frames = 0;
    double time_s = 0;  ///< When its first frame was captured or will be played, on CLOCK_MONOTONIC.
    bool muted = false;
};

/// Sound flows for as long as it lives. Its graph must outlive it.
class Stream {
public:
    virtual ~Stream() = default;
};

/// Records or plays on one device's own clock. It is a node of its own that we link to that device alone, so the
/// device drives it, nothing is converted on the way, and no session manager moves it elsewhere.
class DeviceStream : public Stream {
public:
    /// False if a link was cut, as in a patch bay.
    virtual bool is_linked() const = 0;
    /// Whether another program's links have put the device under another's clock, to which PipeWire resamples it.
    virtual bool follows_another_clock() const = 0;
};

}  // namespace fieldloom::sound
