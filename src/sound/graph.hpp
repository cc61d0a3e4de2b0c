#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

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
    bool is_ours = false;  ///< A VirtualSource, of any process.
    std::uint32_t node = 0;
    std::uint64_t serial = 0;  ///< Differs once it is plugged in again.

    bool operator==(const Device&) const = default;
};

/// A connection to PipeWire, with a thread that follows what comes and goes and a real-time one for sound.
class Graph {
public:
    /// Returns once it knows what is there. Throws core::Failure if PipeWire is not running.
    Graph();
    ~Graph();

    /// False for good once PipeWire has ended.
    bool is_alive() const;
    /// Those that have their ports, by id.
    std::vector<Device> devices() const;

    struct State;
    State& state() const { return *state_; }

private:
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::sound
