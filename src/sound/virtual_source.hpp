#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "fieldloom/sound/cycle_counter.hpp"
#include "fieldloom/sound/graph.hpp"

namespace fieldloom::sound {

/// Appears to other programs as a microphone. All of a process's sources run in the same cycles, at the graph's
/// rate, on the clock of whoever records them.
class VirtualSource {
public:
    /// Called on the graph's real-time thread, and only while somebody records. `sample_rate` is the graph's, unless
    /// that has changed since they began; PipeWire then converts, and asks for as many frames as it needs.
    using Filler = std::function<void(const DriverClock&, int sample_rate, std::span<float> interleaved)>;

    /// The graph must outlive it. Throws core::Failure if PipeWire refuses.
    VirtualSource(Graph& graph, const std::string& name, const std::string& description, int channels, Filler filler);
    ~VirtualSource();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::sound
