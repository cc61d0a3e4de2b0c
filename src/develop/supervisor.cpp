#include "fieldloom/develop/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "fieldloom/develop/records.hpp"
#include "fieldloom/live/watchdog.hpp"

namespace fieldloom::develop {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto longest_silence = 1100ms;
constexpr auto longest_counted_gap = 200ms;  // Longer ones mean that we were stopped too, as on a sleeping laptop.
constexpr auto time_to_save = 3s;
constexpr auto healthy_life = 10s;
constexpr std::array back_off{0ms, 0ms, 500ms, 1000ms, 2000ms, 4000ms, 8000ms};

}  // namespace

Supervisor::Supervisor(SupervisorSetup setup, Slots& slots, Journal& journal)
    : setup_(std::move(setup)), slots_(slots), journal_(journal) {
    record_processes(setup_.home, std::array{getpid()});
}

Supervisor::~Supervisor() {
    end_host();
}

void Supervisor::end_host() {
    if (!host_) return;
    host_->signal(SIGTERM);
    host_->wait(time_to_save);
    host_.reset();
    line_.reset();
    journal_.echo();
}

void Supervisor::launch(Slot slot) {
    end_host();
    auto [ours, theirs] = core::Channel::open();
    const fs::path root = uses_slot_shaders_ ? slots_.folder_of(slot) : setup_.project;
    core::ChildSetup child{{setup_.program, "run", slots_.module_of(slot), "--watched", "--root", root},
                           {{journal_.descriptor(), STDOUT_FILENO},
                            {journal_.descriptor(), STDERR_FILENO},
                            {theirs.descriptor(), live::parent_descriptor}}};
    child.arguments.insert(child.arguments.end(), setup_.host_options.begin(), setup_.host_options.end());
    host_.emplace(child);
    line_ = std::move(ours);
    line_->send("notice", notice_);
    record_processes(setup_.home, std::array{getpid(), host_->id()});
    launched_ = Clock::now();
    offered_ = {slot};
    running_.reset();
    silence_.reset();
    relaunch_at_.reset();
    fault_.reset();
}

void Supervisor::offer(Slot slot, bool restart) {
    if (std::exchange(uses_slot_shaders_, false) || restart || !host_) {
        deaths_in_a_row_ = 0;
        return launch(slot);
    }
    offered_.push_back(slot);
    line_->send("load", slots_.module_of(slot).string());
}

void Supervisor::open_last_good() {
    if (!host_ && slots_.last_good()) launch(*slots_.last_good());
}

void Supervisor::shaders_changed() {
    if (!std::exchange(uses_slot_shaders_, false)) return;
    notice_.clear();
    launch(slots_.last_good().value());
}

void Supervisor::show(std::string notice) {
    notice_ = std::move(notice);
    if (line_) line_->send("notice", notice_);
}

std::optional<core::ExitCode> Supervisor::tend() {
    const Clock::time_point now = Clock::now();
    const Clock::duration gap = std::min<Clock::duration>(now - std::exchange(tended_, now), longest_counted_gap);
    if (relaunch_at_ && now >= *relaunch_at_) open_last_good();
    if (!host_) return std::nullopt;
    if (silence_) *silence_ += gap;
    const std::optional<int> ended = host_->wait(0ms);
    journal_.echo();
    while (const auto message = line_->receive()) hear(*message);
    if (!ended && !line_->closed() && silence_ < longest_silence) return std::nullopt;

    // A host that closes the line is on its way out.
    const std::optional<int> outcome = host_->wait(line_->closed() ? time_to_save : 0ms);
    if (!outcome && !fault_) fault_ = Fault{"stopped answering"};
    host_.reset();
    line_.reset();
    journal_.echo();
    return recover(outcome.value_or(-SIGKILL));
}

void Supervisor::hear(const core::Channel::Message& message) {
    silence_ = 0ms;
    if (message.word == "loaded" || message.word == "refused") {
        settle(message.word == "loaded", message.rest);
    } else if (message.word == "failed") {
        const live::Crash crash = live::read_crash_report(message.rest);
        fault_ = {crash.description, crash.phase == live::Phase::drawing};
    } else if (message.word == "lost") {
        fault_ = {"failed while drawing: " + message.rest, true};
    } else if (message.word == "threw" && running_ && slots_.blame(*running_)) {
        show(fmt::format("slot {} threw, so this is slot {}", *running_, *slots_.last_good()));
        journal_.say("error: " + notice_);
        if (offered_.empty()) offer(*slots_.last_good(), false);
    }
}

void Supervisor::settle(bool loaded, const std::string& module) {
    const auto found = std::ranges::find(offered_, module, [&](Slot slot) { return slots_.module_of(slot).string(); });
    if (found == offered_.end()) return;
    const Slot slot = *found;
    if (loaded) {
        journal_.say(fmt::format("note: {} slot {}", running_ ? "reloaded" : "running", slot));
        slots_.approve(slot);
        running_ = slot;
        ever_ran_ = true;
        fault_.reset();  // A host outlives a first module that throws in its first frame.
    } else if (!running_) {
        fault_ = {.description = "was refused", .refused_at_start = true};
        return;
    } else {
        journal_.say(fmt::format("error: slot {} is refused; slot {} goes on", slot, *running_));
    }
    offered_.erase(offered_.begin(), found + 1);
    std::vector<Slot> in_use = offered_;
    in_use.push_back(*running_);
    slots_.prune(in_use);
}

bool Supervisor::shaders_differ_from(Slot slot) const {
    const fs::path folder = slots_.folder_of(slot);
    return std::ranges::any_of(fs::recursive_directory_iterator(folder), [&](const fs::directory_entry& entry) {
        const fs::path original = setup_.project / entry.path().lexically_relative(folder);
        return entry.path().extension() == ".glsl" && core::read_file(entry) != core::read_file(original);
    });
}

std::optional<core::ExitCode> Supervisor::recover(int outcome) {
    if (outcome == 0 && !fault_) return core::ExitCode::done;
    if (!ever_ran_ && !fault_ && outcome > 0) return outcome == 2 ? core::ExitCode::bad_input : core::ExitCode::failed;

    // With a newer client on its way in, a fault is most likely the newcomer's.
    const Slot suspect = offered_.empty() ? running_.value() : offered_.front();
    bool has_remedy = false;
    if (fault_ && fault_->while_drawing && !uses_slot_shaders_ && slots_.last_good() == suspect &&
        shaders_differ_from(suspect)) {
        has_remedy = uses_slot_shaders_ = true;
    } else if (fault_) {
        has_remedy = slots_.blame(suspect);
    }
    const bool was_signalled = outcome == static_cast<int>(core::ExitCode::partial);
    const std::string what = fault_
                                 ? fmt::format("slot {} {}", suspect, fault_->description)
                                 : "the host " + (was_signalled ? "was told to end" : core::describe_outcome(outcome));
    if (!slots_.last_good() || (fault_ && fault_->refused_at_start && !has_remedy)) {
        journal_.say(fmt::format("error: {}; waiting for a change", what));
        return std::nullopt;
    }
    deaths_in_a_row_ = has_remedy || Clock::now() - launched_ > healthy_life ? 0 : deaths_in_a_row_ + 1;
    const auto delay = back_off.at(std::min<std::size_t>(deaths_in_a_row_, back_off.size() - 1));
    relaunch_at_ = Clock::now() + delay;
    if (fault_) notice_ = what;
    journal_.say(fmt::format("error: {}; back to slot {}{} in {} ms", what, *slots_.last_good(),
                             uses_slot_shaders_ ? " and the shaders that it was built with" : "", delay.count()));
    if (delay == 0ms) open_last_good();
    return std::nullopt;
}

}  // namespace fieldloom::develop
