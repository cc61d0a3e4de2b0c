#include "fieldloom/audio/live/timekeeper.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "fieldloom/audio/live/link_graph.hpp"

namespace fieldloom::audio {
namespace {

constexpr double least_step_s = 0.5e-3;
/// A network's delay may change by this much with nothing lost. If time was lost after all, the tracker reaches it.
constexpr double longest_reroute_s = 0.5;
constexpr double half_confidence_s = 100e-6;

/// Hybrid timing calls once a source has gathered this much doubt, and nobody has spoken for a while.
constexpr double calling_doubt_s = 50e-6;
constexpr double quiet_before_calls_s = 2;
constexpr double shortest_turn_s = 5;
constexpr double longest_turn_s = 8;
constexpr double first_rest_s = 60;
/// Finding the calls and learning their path take less.
constexpr double learning_s = 4.5;

struct Feed {
    std::unique_ptr<HeardSound> heard;  ///< Null for the loudspeaker.
    std::vector<CallCanceller> cancellers;
    double called_s = 0;  ///< For how long it has met calls since it began anew.
    std::uint32_t epoch = 0;
    int sample_rate = 0;
    std::int64_t next_frame = 0;
    std::int64_t expected_end = 0;
    int expected_revision = 0;
    double rest_until_s = -1e9;  ///< Calls did not reach it, so it asks for none until then.
    double rest_s = first_rest_s;
};

}  // namespace

struct Timekeeper::State {
    explicit State(const TimekeeperSetup& given)
        : setup(given), played(given.call_key, given.call_level_db), graph(given.call_key) {}

    void decide_on_calls();
    void note_learning(Feed& feed) const;
    void expect_calls(std::size_t source);
    void publish(LiveSource& source) const;

    TimekeeperSetup setup;
    PlayedCalls played;
    std::optional<std::size_t> loudspeaker;
    std::deque<Feed> feeds;
    LinkGraph graph;
    double now_s = -1e9;
    double turn_start_s = 0;
    std::vector<float> expected = std::vector<float>(static_cast<std::size_t>(0.35 * analysis_rate));
};

Timekeeper::Timekeeper(const TimekeeperSetup& setup) : state_(std::make_unique<State>(setup)) {}
Timekeeper::~Timekeeper() = default;

std::size_t Timekeeper::add_source(const TimedSource& source) {
    const std::size_t index = state_->feeds.size();
    Feed& feed = state_->feeds.emplace_back();
    if (source.loudspeaker) {
        state_->loudspeaker = index;
        state_->graph.add_source(source, state_->played);
    } else {
        feed.heard = std::make_unique<HeardSound>(source.microphones);
        feed.cancellers = std::vector<CallCanceller>(std::max<std::size_t>(source.microphones, 1));
        state_->graph.add_source(source, *feed.heard);
    }
    return index;
}

void Timekeeper::add(std::size_t source, const TimedBlock& block) {
    Feed& feed = state_->feeds[source];
    LiveSource& it = state_->graph.sources[source];
    const double device_s = static_cast<double>(block.device_frame) / block.sample_rate;
    const double room_s = block.prior.room_time_s(device_s);
    const auto restart_at = [&](double track_s) {
        it.sound->restart(block.sample_rate, device_s, track_s);
        for (CallCanceller& canceller : feed.cancellers) canceller.restart(it.sound->shift_s());
        feed.called_s = 0;
        feed.expected_revision = -1;
    };

    if (!it.heard_s) {
        restart_at(room_s);
    } else {
        const double track_s = reversed(it.clock.prior()).at(room_s).b_s();
        const double step_s = track_s - device_s - it.sound->shift_s();
        const bool anew =
            block.epoch != feed.epoch || block.sample_rate != feed.sample_rate || block.device_frame < feed.next_frame;
        const bool networked = it.setup.stamps == Stamps::network;
        const bool stepped = std::abs(step_s) > least_step_s + (networked ? 3 * block.prior.uncertainty_s : 0);
        const bool matters = it.setup.reference || state_->graph.has_links(source);
        if (!anew && stepped && matters && networked && std::abs(step_s) < longest_reroute_s) {
            it.clock.rebase(step_s);
            it.rebased_s = state_->now_s;
        } else if (anew || (stepped && matters)) {
            restart_at(track_s);
            state_->graph.break_at(source, device_s + it.sound->shift_s(), anew);
        } else if (stepped) {
            ++it.timing.segment;
            it.timing.segment_start_s = device_s;
        }
    }
    feed.epoch = block.epoch;
    feed.sample_rate = block.sample_rate;
    feed.next_frame = block.device_frame + block.frames;
    it.sound->append(block.device_frame, block.frames, block.mono);
    if (feed.heard) feed.heard->append_channels(block.device_frame, block.frames, block.microphones);
    if (state_->played.is_calling()) feed.called_s += static_cast<double>(block.frames) / block.sample_rate;

    const double track_s = device_s + it.sound->shift_s();
    it.clock.stamp({track_s, room_s - track_s, 1 / (1 + block.prior.drift_ppm * 1e-6) - 1}, block.prior.uncertainty_s);
    state_->now_s = std::max(state_->now_s, room_s);
    it.heard_s = state_->now_s;
}

void Timekeeper::add_report(std::size_t source, const HeardCall& call) {
    if (std::abs(call.heard_s) < 1e9 && std::abs(call.call_s) < 1e9) state_->graph.sources[source].report = call;
}

void Timekeeper::advance() {
    state_->graph.advance(state_->now_s, state_->setup.mode == TimingMode::active);
    for (LiveSource& source : state_->graph.sources) state_->publish(source);
    if (!state_->loudspeaker) return;
    state_->decide_on_calls();
    for (Feed& feed : state_->feeds) state_->note_learning(feed);
    for (std::size_t source = 0; source < state_->feeds.size(); ++source) state_->expect_calls(source);
}

void Timekeeper::State::publish(LiveSource& source) const {
    if (!source.heard_s) return;
    const Lock& line = source.clock.line();
    const double sigma_s = source.clock.sigma_s();
    source.timing.fit = {line.a_s - source.sound->shift_s(), line.b_s(), 1e6 * reversed(line).rate, sigma_s};
    source.timing.confidence = 1 / (1 + sigma_s / half_confidence_s);
    source.timing.alignment_s = source.clock.prior().lag_s - line.lag_s;
}

void Timekeeper::State::decide_on_calls() {
    if (setup.mode == TimingMode::passive || !graph.is_present(*loudspeaker)) return;
    if (setup.mode == TimingMode::active) {
        if (!played.is_calling()) played.start();
        return;
    }
    bool speech = false;
    std::vector<Feed*> doubters;
    for (std::size_t i = 0; i < feeds.size(); ++i) {
        const HeardSound* heard = feeds[i].heard.get();
        if (heard == nullptr || !graph.is_present(i)) continue;
        const bool has_listened = heard->end_s() - heard->first_s() > quiet_before_calls_s;
        speech |= heard->has_voice(quiet_before_calls_s) || (!has_listened && !played.is_calling());
        const LiveSource& source = graph.sources[i];
        const Hold hold = source.timing.hold;
        if (hold == Hold::sound || hold == Hold::calls) feeds[i].rest_s = first_rest_s;
        const bool in_doubt =
            hold == Hold::timestamps || (hold == Hold::coasting && source.clock.coasting_sigma_s() > calling_doubt_s);
        if (in_doubt && now_s > feeds[i].rest_until_s && heard->is_audible(heard->end_s(), 1))
            doubters.push_back(&feeds[i]);
    }

    if (!played.is_calling()) {
        if (speech || doubters.empty()) return;
        played.start();
        turn_start_s = now_s;
    } else if (speech || (doubters.empty() && now_s - turn_start_s > shortest_turn_s)) {
        played.stop();
    } else if (now_s - turn_start_s > longest_turn_s) {
        played.stop();
        for (Feed* feed : doubters) {
            feed->rest_until_s = now_s + feed->rest_s;
            feed->rest_s *= 2;
        }
    }
}

void Timekeeper::State::note_learning(Feed& feed) const {
    const bool is_learning = feed.heard && feed.called_s < learning_s &&
                             played.has_sound(played.end_s(), quiet_before_calls_s) &&
                             !feed.heard->has_voice(quiet_before_calls_s);
    for (CallCanceller& canceller : feed.cancellers) canceller.set_learning(is_learning);
}

// Keeps the canceller ahead of the blocks, since the audio thread may see one before this thread does.
void Timekeeper::State::expect_calls(std::size_t source) {
    constexpr auto lead = static_cast<std::int64_t>(0.1 * analysis_rate);
    LiveLink* link = graph.call_link(source);
    if (link == nullptr) return;
    Feed& feed = feeds[source];
    const double end_s = feed.heard->end_s();
    const auto clock = link->bare_clock(end_s);
    if (!clock) return;
    const std::int64_t end = std::llround(end_s * analysis_rate);
    if (std::exchange(feed.expected_revision, played.revision()) != played.revision()) feed.expected_end = end;
    feed.expected_end = std::max(feed.expected_end, end - CallPath::longest_block);
    for (; feed.expected_end < end + lead; feed.expected_end += std::ssize(expected)) {
        const Lock lock = clock->at(static_cast<double>(feed.expected_end) / analysis_rate);
        if (!played.has_sound(lock.b_s(), 0.5)) continue;
        const std::size_t first_ear = feed.cancellers.size() > 1 ? 1 : 0;
        for (std::size_t at = 0; at < feed.cancellers.size(); ++at) {
            link->call_path()->predict(lock, first_ear + at, feed.expected_end, expected);
            feed.cancellers[at].expect(feed.expected_end, expected);
        }
    }
}

const SourceTiming& Timekeeper::timing(std::size_t source) const {
    return state_->graph.sources[source].timing;
}

bool Timekeeper::is_calling() const {
    return state_->played.is_calling();
}

CallPlayer Timekeeper::call_player(int sample_rate) const {
    return {CallSong(state_->setup.call_key, sample_rate, state_->setup.call_level_db), &state_->played.turn()};
}

std::span<const CallCanceller> Timekeeper::cancellers(std::size_t source) const {
    return state_->feeds[source].cancellers;
}

}  // namespace fieldloom::audio
