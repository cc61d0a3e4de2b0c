#pragma once

#include <string>
#include <string_view>
#include <thread>

#include "fieldloom/core/channel.hpp"

namespace fieldloom::live {

/// The descriptor on which a trial or a watched host talks to its parent.
constexpr int parent_descriptor = 3;

/// What the frame thread is doing. Each but `hosting` has a time limit.
enum class Phase { hosting, loading, starting, frame, stopping, drawing };

/// The frame thread is in that phase while this lasts.
class PhaseScope {
public:
    /// `module` is the path by which the client was loaded, and must outlast the scope.
    explicit PhaseScope(Phase phase, const char* module = "");
    ~PhaseScope();
    PhaseScope(const PhaseScope&) = delete;
    PhaseScope& operator=(const PhaseScope&) = delete;

private:
    Phase outer_phase_;
    const char* outer_module_;
};

/// A device that draws on the processor is timed by that, so that a busy machine is no hang.
enum class Timer { wall, processor };

/// Gives the phase only so long from now, if that is less than its limit. This holds until any scope begins or ends.
void hasten_phase(double seconds, Timer timer);

/// Sends the parent "beat" ten times a second. If the process crashes, or a phase outlasts its limit, it sends
/// "failed" with a report, and the process ends. Make at most one, on the frame thread.
class Watchdog {
public:
    explicit Watchdog(const core::Channel& parent);

private:
    std::jthread thread_;
};

struct Crash {
    Phase phase = Phase::hosting;
    std::string description;  ///< Such as "crashed with SIGSEGV in the client's frame, at /a/client.cpp:12".
};

/// In the parent. The module's file must still be there.
Crash read_crash_report(const std::string& report);

}  // namespace fieldloom::live
