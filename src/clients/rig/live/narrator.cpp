#include "fieldloom/clients/rig/live/narrator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "fieldloom/clients/room/sync/text.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::clients::rig {
namespace {

using core::Severity;
using room::Hold;
using room::SourceStatus;
using room::Status;

constexpr double gap_interval_s = 10;  // A bad line must not flood the terminal.
constexpr double usual_lock_s = 20;

std::string span_text(double seconds) {
    if (seconds < 1e-3) return fmt::format("{:.0f} µs", std::max(1.0, 1e6 * seconds));
    return seconds < 1 ? fmt::format("{:.0f} ms", 1e3 * seconds) : fmt::format("{:.1f} s", seconds);
}

void say(Severity severity, const Status& status, const SourceStatus& source, std::string_view words) {
    core::log(severity,
              core::printable(fmt::format("{} {}: {}", files::clock_text(status.room_time_s, 0), source.name, words)));
}

}  // namespace

std::string describe_room(const Status& status) {
    return fmt::format("{}, delay {:.0f} ms{}", files::clock_text(status.room_time_s, 0), 1000 * status.delay_s,
                       status.calling ? ", calling" : "");
}

std::string describe_source(const SourceStatus& source) {
    constexpr std::array holds{"waiting",         "the reference",   "held by timestamps",
                               "locked by sound", "locked by calls", "coasting"};
    std::string line = fmt::format("{}: {}", source.name, holds.at(static_cast<std::size_t>(source.hold)));
    if (source.hold != Hold::waiting && source.hold != Hold::reference) {
        line += fmt::format(", {:+.1f} ppm, ±{}", source.drift_ppm, span_text(source.uncertainty_s));
    }
    if (source.gap_count > 0) line += fmt::format(", {} gap{}", source.gap_count, source.gap_count == 1 ? "" : "s");
    if (source.in_gap) line += fmt::format(", {} now", name_of(source.gaps.back().cause));
    if (!source.connected && !source.path.empty()) line += fmt::format(" ({})", source.path);
    return core::printable(line);
}

Narrator::~Narrator() {
    core::show_status("");
}

void Narrator::tell(const Status& status, const SourceStatus& source, Told& told) {
    if (std::exchange(told.path, source.path) != source.path) say(Severity::note, status, source, source.path);
    if (source.locked_at_s && !std::exchange(told.is_locked, true)) {
        say(Severity::note, status, source, source.hold == Hold::calls ? "locked by calls" : "locked by sound");
    }
    if (source.sample_rate > 0 && told.first_heard_s < 0) told.first_heard_s = status.room_time_s;
    const bool has_had_time = told.first_heard_s >= 0 && status.room_time_s - told.first_heard_s > usual_lock_s;
    if (has_had_time && !told.is_locked && source.hold == Hold::timestamps &&
        !std::exchange(told.is_on_timestamps, true)) {
        say(Severity::note, status, source, "has shared no sound with the others, so its timestamps hold it");
    }
    if (source.gap_count > told.gaps && status.room_time_s - told.gap_told_s >= gap_interval_s) {
        const std::uint64_t fresh = source.gap_count - std::exchange(told.gaps, source.gap_count);
        say(Severity::warning, status, source,
            fmt::format("{} ({})", fresh == 1 ? "a gap" : fmt::format("{} gaps", fresh),
                        name_of(source.gaps.back().cause)));
        told.gap_told_s = status.room_time_s;
    }
    if (source.late_blocks + source.late_pictures > 10 && source.latency_s > status.delay_s - 0.01 &&
        !std::exchange(told.is_late, true)) {
        say(Severity::warning, status, source,
            fmt::format("takes {} to arrive, which is too late; if that goes on, raise the rig's delay_ms",
                        span_text(source.latency_s)));
    }
}

void Narrator::tell(const Status& status) {
    told_.resize(status.sources.size());
    for (std::size_t index = 0; index < told_.size(); ++index) tell(status, status.sources[index], told_[index]);
    const auto count = [&](auto test) { return std::ranges::count_if(status.sources, test); };
    core::show_status(fmt::format(
        "{}; {} of {} sources live, {} locked", describe_room(status),
        count([](const auto& source) { return source.hold != Hold::waiting && source.connected && !source.in_gap; }),
        status.sources.size(), count([](const auto& source) { return source.locked_at_s.has_value(); })));
}

}  // namespace fieldloom::clients::rig
