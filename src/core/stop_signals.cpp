#include "fieldloom/core/stop_signals.hpp"

#include <atomic>
#include <chrono>
#include <csignal>

namespace fieldloom::core {
namespace {

std::atomic<bool> stop_flag = false;
std::atomic<std::chrono::steady_clock::time_point> first_stop_signal;

/// Code that hangs never reads the flag, so the user may insist. Signals that come together, as from timeout(1), are
/// one.
void note_stop_signal(int signal_number) {
    const auto now = std::chrono::steady_clock::now();
    if (!stop_flag) first_stop_signal = now;
    stop_flag = true;
    if (now - first_stop_signal.load() < std::chrono::seconds(1)) return;
    std::signal(signal_number, SIG_DFL);
    std::raise(signal_number);
}

}  // namespace

void catch_stop_signals() {
    for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
        if (std::signal(signal_number, note_stop_signal) == SIG_IGN && signal_number == SIGHUP) {
            std::signal(SIGHUP, SIG_IGN);  // Started with nohup.
        }
    }
}

bool stop_requested() {
    return stop_flag;
}

}  // namespace fieldloom::core
