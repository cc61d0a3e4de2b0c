#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fieldloom/sound/stream.hpp"

namespace fieldloom::sound {

/// A PipeWire source or sink.
struct Device {
    bool is_sink = false;
    /// The same after a restart, in whatever order devices come. Of a USB device it is "MODEL@SOCKET", where the
    /// model holds any serial number; of others it is the node's name.
    std::string id;
    std::string node_name;
    std::string description;
    int channels = 0;
    bool is_default = false;
    bool is_ours = false;  ///< A source that we offer, in any process.
    std::uint32_t node = 0;
    std::uint64_t serial = 0;  ///< Differs once it is plugged in again.
};

/// A connection to PipeWire, with a thread that follows what comes and goes and a real-time one for sound.
class Graph {
public:
    /// All three are called on the real-time thread.
    using Recorder = std::function<void(const Cycle&, std::span<const float> interleaved)>;
    using Player = std::function<void(const Cycle&, std::span<float> mono)>;
    using Filler = std::function<void(const DriverClock&, int sample_rate, std::span<float> interleaved)>;

    virtual ~Graph() = default;

    /// False for good once PipeWire has ended.
    virtual bool is_alive() const = 0;
    /// Those that have their ports, by id.
    virtual std::vector<Device> devices() const = 0;

    // The rest throw core::Failure if the device has gone meanwhile, or PipeWire refuses.

    /// Records every channel of a source, or of what a sink plays. Doubtful cycles are left out, and counted as lost.
    virtual std::unique_ptr<DeviceStream> record(const Device& device, const std::string& name, Recorder recorder) = 0;
    /// Plays on one channel of a sink.
    virtual std::unique_ptr<DeviceStream> play(const Device& device, const std::string& name, int channel,
                                               Player player) = 0;
    /// Plays stereo wherever the session manager sends it.
    virtual std::unique_ptr<Stream> play_stereo(const std::string& name, int sample_rate, Filler filler) = 0;
    /// Appears to other programs as a microphone, and is filled only while somebody records. All of a process's
    /// sources run in the same cycles, on the clock of whoever records them. The filler's rate is the graph's, unless
    /// that has changed since they began; PipeWire then converts, and asks for as many frames as it needs.
    virtual std::unique_ptr<Stream> offer(const std::string& name, const std::string& description, int channels,
                                          Filler filler) = 0;
};

/// Loads PipeWire's library, and returns once it knows what is there. Throws core::Failure if PipeWire is not running.
std::unique_ptr<Graph> connect();

}  // namespace fieldloom::sound

/// The entry point of the module that links PipeWire. The caller owns the result.
extern "C" [[gnu::visibility("default")]] fieldloom::sound::Graph* fieldloom_connect_pipewire();
