#include "fieldloom/room/live/engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <mutex>
#include <random>
#include <utility>

#include "fieldloom/core/log.hpp"
#include "fieldloom/room/live/desk.hpp"
#include "fieldloom/room/live/same_name.hpp"
#include "fieldloom/room/live/source_record.hpp"

namespace fieldloom::room {
namespace {

constexpr std::size_t most_waiting_packets = 256;
constexpr std::size_t most_waiting_reports = 256;
constexpr std::size_t longest_description = 300;
constexpr std::int64_t no_end = std::numeric_limits<std::int64_t>::max();

/// What the audio thread shows of itself.
struct Pulse {
    RoomClock clock;
    double worst_delay_s = 0;
    double worked_s = 0;
};

/// A simulation repeats itself, but two real rooms must not read each other's calls.
std::uint32_t make_call_key(const Rig& rig) {
    return rig.is_self_contained() ? rig.simulation.seed : std::random_device()();
}

}  // namespace

struct Engine::State {
    State(const Rig& given, const std::optional<audio::RigCalibration>& calibration)
        : rig(given), desk(given, calibration), feed(given, calibration) {}

    std::optional<std::size_t> find(std::string_view name) const {
        const std::string wanted = to_source_name(name);
        for (std::size_t index = 0; index < source_count; ++index) {
            if (same_name(sources[index].description->name, wanted)) return index;
        }
        return std::nullopt;
    }

    /// Under `opening`.
    std::optional<std::size_t> admit(std::string_view name, SourceKind kind) {
        if (const auto known = find(name)) return sources[*known].description->kind == kind ? known : std::nullopt;
        if (source_count == desk.capacity() || (kind != SourceKind::node && kind != SourceKind::phone))
            return std::nullopt;
        const std::scoped_lock lock(shared);
        sources[source_count].description = &guests.emplace_back(RigSource{to_source_name(name), kind});
        return source_count++;
    }

    const Rig& rig;
    const std::uint32_t call_key = make_call_key(rig);

    std::mutex opening;  ///< Outputs may take their time over a new track, so this is not `shared`.
    std::deque<RigSource> guests;

    mutable std::mutex shared;  ///< Among all threads but the audio thread. It guards these:
    std::array<SourceRecord, most_sources> sources;
    std::size_t source_count = 0;
    Pulse shown_pulse;
    bool calling = false;
    std::vector<std::pair<std::size_t, audio::HeardCall>> reports;
    std::deque<HeardBlock> heard;

    Timing timing{rig, call_key};  // The timing thread's.
    std::vector<HeardBlock> fresh;

    Desk desk;  // The audio thread's.
    Pulse pulse;
    std::int64_t next_frame = 0;
    Latest<Pulse> pulses;
    std::atomic<std::int64_t> finished_frame = 0;
    std::atomic<std::int64_t> end_frame = no_end;

    WindowFeed feed;  // The picture thread's.
    bool has_streams = false;
};

Engine::Engine(const Rig& rig, const std::optional<audio::RigCalibration>& calibration)
    : state_(std::make_unique<State>(rig, calibration)) {
    for (const RigSource& source : rig.sources) state_->sources[state_->source_count++].description = &source;
    state_->next_frame = -(state_->desk.lead() + block_frames - 1) / block_frames * block_frames;
}

Engine::~Engine() = default;

void Engine::add_output(Output& output) {
    const std::scoped_lock lock(state_->opening);
    state_->desk.add_output(output);
}

void Engine::start(double host_s) {
    const std::scoped_lock lock(state_->shared);
    state_->pulse.clock = state_->shown_pulse.clock = RoomClock(host_s);
    state_->pulses.publish(state_->pulse);
}

void Engine::end_at(double room_s) {
    const std::scoped_lock lock(state_->shared);
    const std::int64_t frame =
        std::max<std::int64_t>(std::llround(room_s * state_->rig.sample_rate), state_->finished_frame);
    state_->end_frame = std::min<std::int64_t>(state_->end_frame, frame);
}

SoundInlet* Engine::open_sound(std::string_view name, SourceKind kind, int channels) {
    State& state = *state_;
    const std::scoped_lock lock(state.opening);
    const auto index = channels >= 1 && channels <= most_channels ? state.admit(name, kind) : std::nullopt;
    if (!index || !state.sources[*index].description->may_have_sound()) return nullptr;
    SourceRecord& source = state.sources[*index];
    if (!source.lane) {
        if (std::ranges::any_of(source.description->channels, [&](int channel) { return channel >= channels; })) {
            core::log(core::Severity::warning,
                      fmt::format("{} has {} channel{}, and those past that which the rig names are silent",
                                  source.description->name, channels, channels == 1 ? "" : "s"));
        }
        auto lane = std::make_unique<Lane>(state.rig, *source.description, index == state.rig.reference, channels);
        lane->link().resampler = &state.timing.usual_resampler();
        state.desk.add_lane(*lane, *index, source.description->name);
        const std::scoped_lock shared(state.shared);
        source.lane = std::move(lane);
    }
    return &source.lane->inlet();
}

VideoInlet* Engine::open_video(std::string_view name, SourceKind kind) {
    const std::scoped_lock lock(state_->opening);
    const auto index = state_->admit(name, kind);
    if (!index) return nullptr;
    const std::scoped_lock shared(state_->shared);
    std::unique_ptr<VideoInlet>& inlet = state_->sources[*index].video;
    if (!inlet) inlet = std::make_unique<VideoInlet>(most_waiting_packets);
    return inlet.get();
}

void Engine::describe(std::string_view name, bool connected, std::string_view words) {
    const std::scoped_lock lock(state_->shared);
    if (const auto index = state_->find(name)) {
        state_->sources[*index].connected = connected;
        state_->sources[*index].path = words.substr(0, longest_description);
    }
}

void Engine::report_call(std::string_view name, std::uint32_t epoch, double heard_s, double call_s,
                         double significance) {
    const std::scoped_lock lock(state_->shared);
    const auto index = state_->find(name);
    if (index && state_->sources[*index].standing.report.input_epoch == epoch &&
        std::isfinite(heard_s + call_s + significance) && state_->reports.size() < most_waiting_reports) {
        state_->reports.emplace_back(*index, audio::HeardCall{heard_s, call_s, significance});
    }
}

LoudspeakerFeed Engine::loudspeaker_feed() {
    return state_->timing.loudspeaker_feed();
}

double Engine::pump(double host_s) noexcept {
    State& state = *state_;
    Pulse& pulse = state.pulse;
    const double began_s = host_time_s();
    state.desk.receive(pulse.clock);
    const auto moment_s = [&] {
        return pulse.clock.host_time_s(static_cast<double>(state.next_frame) / state.rig.sample_rate);
    };
    while (moment_s() + state.rig.delay_s <= host_s && state.next_frame < state.end_frame) {
        state.desk.finish_block(state.next_frame, moment_s() + state.rig.delay_s);
        if (state.next_frame >= 0)
            pulse.worst_delay_s = std::max(pulse.worst_delay_s, host_s - moment_s() + host_time_s() - began_s);
        state.next_frame += block_frames;
        state.finished_frame = std::max<std::int64_t>(state.next_frame, 0);
    }
    pulse.worked_s += host_time_s() - began_s;
    state.pulses.publish(pulse);
    return moment_s() + state.rig.delay_s;
}

void Engine::keep_time() {
    State& state = *state_;
    const Pulse& pulse = state.pulses.read();
    std::unique_lock lock(state.shared);
    for (std::size_t index = 0; index < state.source_count; ++index) {
        const SourceRecord& source = state.sources[index];
        if (source.lane && !state.timing.has_lane(index))
            state.timing.add_lane(index, *source.description, *source.lane);
    }
    for (const auto& [source, call] : std::exchange(state.reports, {})) state.timing.add_report(source, call);
    lock.unlock();
    state.timing.advance(pulse.clock, state.fresh);

    lock.lock();
    state.shown_pulse = pulse;
    state.calling = state.timing.is_calling();
    for (std::size_t index = 0; index < state.source_count; ++index) {
        if (!state.timing.has_lane(index)) continue;
        SourceRecord& source = state.sources[index];
        source.catch_up(state.timing.timing(index));
        if (const auto partner = state.timing.partner_of(index))
            source.partner = state.sources[*partner].description->name;
    }
    std::ranges::move(state.fresh, std::back_inserter(state.heard));
    state.fresh.clear();
    while (!state.heard.empty() &&
           state.heard.back().block.arrival_s - state.heard.front().block.arrival_s > state.rig.window_s) {
        state.heard.pop_front();
    }
}

bool Engine::fill(Window& window) {
    struct Seen {
        const RigSource* description;
        VideoInlet* video;
        Standing standing;
    };
    State& state = *state_;
    std::unique_lock lock(state.shared);
    const std::deque<HeardBlock> heard = std::exchange(state.heard, {});
    const RoomClock clock = state.shown_pulse.clock;
    std::vector<Seen> seen;
    for (const SourceRecord& source : std::span(state.sources).first(state.source_count)) {
        seen.push_back({source.description, source.video.get(), source.standing});
    }
    lock.unlock();

    // The rig's sources have their streams from the start, so that the picture does not shift as they come.
    bool has_changed = false;
    for (const RigSource& source : state.rig.sources) {
        if (!state.has_streams && source.may_have_sound()) has_changed |= state.feed.prepare(window, source, {});
    }
    state.has_streams = true;
    for (const HeardBlock& block : heard) {
        const Seen& source = seen[block.source];
        has_changed |= state.feed.prepare(window, *source.description, {block.block.sample_rate, block.block.channels});
        state.feed.add_sound(window, *source.description, source.standing, block);
    }
    for (const Seen& source : seen) {
        for (VideoPacket packet; source.video != nullptr && source.video->pop(packet);) {
            state.feed.add_packet(window, *source.description, source.standing, clock, finished_s(), std::move(packet));
        }
    }
    lock.lock();
    for (std::size_t index = 0; index < seen.size(); ++index) {
        state.feed.report_gaps(*seen[index].description, finished_s(), state.sources[index].picture_course);
        state.sources[index].pictures = state.feed.counts_of(*seen[index].description);
    }
    return has_changed;
}

double Engine::finished_s() const {
    return static_cast<double>(std::min<std::int64_t>(state_->finished_frame, state_->end_frame)) /
           state_->rig.sample_rate;
}

double Engine::end_s() const {
    const std::int64_t end = state_->end_frame;
    return end == no_end ? INFINITY : static_cast<double>(end) / state_->rig.sample_rate;
}

bool Engine::has_ended() const {
    return state_->finished_frame >= state_->end_frame;
}

Status Engine::status() const {
    const State& state = *state_;
    const std::scoped_lock lock(state.shared);
    Status status{.room_time_s = finished_s(),
                  .delay_s = state.rig.delay_s,
                  .worst_delay_s = state.shown_pulse.worst_delay_s,
                  .audio_load = state.shown_pulse.worked_s / (finished_s() + state.rig.delay_s),
                  .mode = state.rig.timing.mode,
                  .calling = state.calling,
                  .call_key = state.call_key};
    for (const SourceRecord& source : std::span(state.sources).first(state.source_count)) {
        status.sources.push_back(source.status(status.room_time_s));
    }
    return status;
}

std::vector<Track> Engine::tracks() const {
    const std::scoped_lock lock(state_->opening);
    return state_->desk.tracks();
}

audio::TimeMap Engine::map_of(std::size_t source) const {
    const std::scoped_lock lock(state_->shared);
    return state_->sources[source].course.map(state_->sources[source].standing.report.reached);
}

bool Engine::is_talking(std::size_t source) const {
    return state_->desk.is_talking(source);
}

void Engine::steer(const Position& talker) {
    state_->desk.chain().steer(talker);
}

}  // namespace fieldloom::room
