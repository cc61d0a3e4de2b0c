#pragma once

#include "fieldloom/core/channel.hpp"
#include "fieldloom/core/command.hpp"
#include "fieldloom/core/process.hpp"
#include "fieldloom/develop/journal.hpp"
#include "fieldloom/develop/slots.hpp"

namespace fieldloom::develop {

struct SupervisorSetup {
    std::filesystem::path program;
    std::filesystem::path project;
    std::filesystem::path home;
    std::vector<std::string> host_options;
};

/// Keeps a host running on the best slot that there is.
class Supervisor {
public:
    using Slot = Slots::Slot;

    Supervisor(SupervisorSetup setup, Slots& slots, Journal& journal);
    /// Lets the host save and end.
    ~Supervisor();

    /// Swaps the slot into the running host, or with `restart` into a new one. It is good once the host says so.
    void offer(Slot slot, bool restart);
    /// Starts a host on the last good slot, if none is running and there is one.
    void open_last_good();
    /// Call when a shader was saved: a host that fell back to a slot's shaders returns to the project's.
    void shaders_changed();
    /// Shows text in the window until the next call, also across restarts.
    void show(std::string notice);

    /// Becomes readable when the host speaks or dies. Negative without a host.
    int descriptor() const { return line_ ? line_->descriptor() : -1; }
    /// Call at least ten times a second. Gives an exit code once the window is closed, or if no host can start at all.
    std::optional<core::ExitCode> tend();

private:
    using Clock = std::chrono::steady_clock;

    /// What a host said before it died.
    struct Fault {
        std::string description;
        bool while_drawing = false;
        bool refused_at_start = false;
    };

    void launch(Slot slot);
    void end_host();
    void hear(const core::Channel::Message& message);
    void settle(bool loaded, const std::string& module);
    std::optional<core::ExitCode> recover(int outcome);
    bool shaders_differ_from(Slot slot) const;

    SupervisorSetup setup_;
    Slots& slots_;
    Journal& journal_;
    std::optional<core::Child> host_;
    std::optional<core::Channel> line_;
    Clock::time_point launched_;
    std::optional<Clock::duration> silence_;  ///< Since the host's last word, if it has said any.
    Clock::time_point tended_;
    std::optional<Clock::time_point> relaunch_at_;
    std::optional<Slot> running_;
    std::vector<Slot> offered_;  ///< Not yet answered, oldest first.
    std::optional<Fault> fault_;
    std::string notice_;
    int deaths_in_a_row_ = 0;
    bool ever_ran_ = false;
    bool uses_slot_shaders_ = false;
};

}  // namespace fieldloom::develop
