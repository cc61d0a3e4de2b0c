#include "fieldloom/audio/live/live_link.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "fieldloom/audio/statistics.hpp"
#include "fieldloom/audio/sync/leading_edge.hpp"

namespace fieldloom::audio {
namespace {

constexpr std::int64_t hop = frame_size / 2;
/// Longer than a pause between sentences.
constexpr double fresh_s = 2.5;
/// Beyond this a chance match nearby could drag the clock, so only a whole fingerprint is believed.
constexpr double lost_sigma_s = 150e-6;
constexpr double shortest_look_s = 0.2;
constexpr double watch_every_s = 0.09;
/// Less could be a talker who leans.
constexpr double least_jump_s = 2e-3;
/// The talker whose direct sound is aligned is chosen in the first 8 s of speech, and measured for 30 s.
constexpr int frames_to_choose = 24;
constexpr int frames_to_align = 96;
/// From then on a fingerprint holds enough echoes to be known in part of a frame.
constexpr int frames_to_know = 8;
constexpr std::size_t frames_to_tell_rate = 6;

/// The direct sound is looked for often at first, and then ever more seldom.
bool is_due(int frames) {
    const auto count = static_cast<unsigned>(frames);
    return frames >= 2 && (std::has_single_bit(count) || frames == frames_to_choose || frames == frames_to_align);
}

double seconds(std::int64_t samples) {
    return static_cast<double>(samples) / analysis_rate;
}

std::int64_t samples_at(double time_s) {
    return std::llround(time_s * analysis_rate);
}

}  // namespace

void LiveLink::View::read(std::int64_t first, std::span<float> samples) const {
    sound->read(first, samples);
    if (!only_s) return;
    const auto place = [&](double time_s) {
        return samples.begin() + std::clamp<std::int64_t>(samples_at(time_s) - first, 0, std::ssize(samples));
    };
    std::fill(samples.begin(), place(only_s->first), 0.0F);
    std::fill(place(only_s->second), samples.end(), 0.0F);
}

LiveLink::LiveLink(const RecentSound& a, const RecentSound& b, const Seed& seed, double from_s, bool hears_calls)
    : a_(a),
      b_(b),
      tracker_(a_, b_, seed),
      comparer_(a_, b_, Emphasis::strong),
      calls_(hears_calls ? std::make_unique<CallPath>(a, b) : nullptr),
      inverted_(seed.inverted),
      first_(samples_at(from_s) + hop),
      next_(first_),
      found_s_(from_s - fresh_s),
      last_clock_(seed.lock),
      looked_s_(from_s) {}

Lock LiveLink::clock(double a_s) const {
    Lock lock = tracker_.clock(a_s);
    lock.lag_s += constant_.delay_s + flight_s_;
    return lock;
}

std::optional<Lock> LiveLink::bare_clock(double a_s) const {
    return in_doubt_ ? std::nullopt : std::optional(tracker_.clock(a_s));
}

double LiveLink::sigma_s(double a_s) const {
    return std::hypot(tracker_.clock_sigma_s(a_s), constant_.sigma_s);
}

void LiveLink::agree_with(const Lock& clock) {
    aligning_ = false;
    constant_ = {clock.at(found_s_).lag_s - tracker_.clock(found_s_).lag_s - flight_s_, 0};
}

bool LiveLink::is_fresh() const {
    return !in_doubt_ && seconds(next_) - found_s_ < fresh_s;
}

// A jingle or a repeated phrase matches for some seconds, and then both hear much that they do not share.
bool LiveLink::was_chance() const {
    constexpr double convincing_s = 10;
    return (found_ < frames_to_know && !is_hopeful()) || (found_ * hop_s < convincing_s && contradicted_s_ > 3);
}

void LiveLink::doubt(bool of_rate) {
    in_doubt_ = true;
    first_delays_.reset();
    rate_in_doubt_ |= of_rate;
    looked_s_ = a_.sound->first_s();
    missed_s_ = 0;
}

std::pair<double, double> LiveLink::shared_span(const Lock& lock) const {
    constexpr double resampler_reach_s = 1e-3;
    return {std::max(a_.sound->first_s(), b_.sound->first_s() - lock.lag_s),
            std::min(a_.sound->end_s(), b_.sound->end_s() - lock.lag_s - resampler_reach_s)};
}

bool LiveLink::stands_out(const Lock& lock) const {
    return b_.sound->has_sound(lock.b_s(), hop_s / 2) || (!calls_ && a_.sound->has_sound(lock.a_s, hop_s / 2));
}

std::optional<Lock> LiveLink::advance(const Lock& expected) {
    if (in_doubt_) look_again({expected.a_s, expected.lag_s - constant_.delay_s - flight_s_, expected.rate});
    std::optional<Lock> jump = watching_ && is_fresh() && found_ > frames_to_know ? watch() : std::nullopt;
    a_.only_s = b_.only_s = std::nullopt;
    while (!in_doubt_) {
        const auto [first_s, end_s] = shared_span(tracker_.clock(seconds(next_)));
        if (seconds(next_ - hop) < first_s - hop_s) next_ = samples_at(first_s) + hop;
        if (seconds(next_ + hop) > end_s) break;
        in_doubt_ = !is_fresh() && found_ > 0 && tracker_.clock_sigma_s(seconds(next_)) > lost_sigma_s;
        if (const auto stepped = in_doubt_ ? std::nullopt : step(next_)) jump = stepped;
        next_ += hop;
        if (first_delays_ && first_delays_->size() == frames_to_tell_rate) start_over();
    }
    return jump;
}

// Both tracks are cut to their latest shared stretch, so that neither holds sound that the other lacks. A keeps a
// margin for a lag that is only roughly known.
Lock LiveLink::keep_to_latest(const Lock& lock, double length_s, double margin_s) {
    const auto [first_s, end_s] = shared_span(lock);
    const double from_s = std::max(first_s, end_s - length_s);
    a_.only_s = {from_s - margin_s, end_s + margin_s};
    b_.only_s = {from_s + lock.lag_s, end_s + lock.lag_s};
    return lock.at(seconds(samples_at((from_s + end_s) / 2)));
}

bool LiveLink::find_again(const Lock& lock) {
    if (!tracker_.find_again(lock)) return false;
    last_clock_ = tracker_.clock(lock.a_s);
    found_s_ = watched_well_s_ = lock.a_s;
    next_ = samples_at(lock.a_s) + hop;
    missed_s_ = 0;
    failed_watches_ = 0;
    return true;
}

void LiveLink::look_again(const Lock& expected) {
    const auto [first_s, end_s] = shared_span(expected);
    const Lock lock = keep_to_latest(expected, frame_s, 0);
    const bool sounding = stands_out(lock);
    const double pause_s = end_s - first_s < 1 ? watch_every_s : sounding ? hop_s : 2;
    if (end_s - first_s < shortest_look_s || end_s - looked_s_ < pause_s) return;
    if (sounding) missed_s_ += pause_s;
    looked_s_ = end_s;
    in_doubt_ = !a_.has_sound(lock.a_s, hop_s / 2) || !b_.has_sound(lock.b_s(), hop_s / 2) || !find_again(lock);
    if (!in_doubt_ && std::exchange(rate_in_doubt_, false)) tracker_.restart(last_clock_, epoch_);
}

bool LiveLink::matches(const AcousticPath& path, const Lock& lock) {
    a_.only_s = {lock.a_s - shortest_look_s / 2, lock.a_s + shortest_look_s / 2};
    b_.only_s = {lock.b_s() - shortest_look_s / 2, lock.b_s() + shortest_look_s / 2};
    const CrossFrame& frame = comparer_.compare(lock.at(seconds(samples_at(lock.a_s))));
    return path.measure(frame, path.peak_nearby(frame).delay, *aligned_).found();
}

std::optional<Lock> LiveLink::watch() {
    constexpr int most_failures = 10;
    const Lock clock = tracker_.clock(seconds(next_));
    const AcousticPath* path = tracker_.known_path(last_path_);
    const double end_s = shared_span(clock).second;
    if (end_s - looked_s_ < watch_every_s || failed_watches_ > most_failures || path == nullptr) return std::nullopt;
    looked_s_ = end_s;
    const Lock here = keep_to_latest(clock, shortest_look_s, 0);
    if (!a_.sound->has_sound(here.a_s, shortest_look_s / 2) && !b_.sound->has_sound(here.b_s(), shortest_look_s / 2))
        return std::nullopt;
    if (matches(*path, here)) {
        watched_well_s_ = here.a_s;
        failed_watches_ = 0;
        return std::nullopt;
    }
    ++failed_watches_;

    constexpr double stride_s = 0.25;
    Lock best;
    float best_significance = 8;
    for (int tried = -3; tried <= 3; ++tried) {
        const Lock lock =
            keep_to_latest({clock.a_s, clock.lag_s + tried * stride_s, clock.rate}, shortest_look_s, stride_s / 2);
        const CrossFrame& frame = comparer_.compare(lock);
        const PathMatch match = path->measure(frame, path->search(frame, frame_size / 4), *aligned_);
        if (match.significance <= best_significance) continue;
        best = {lock.a_s, lock.lag_s + match.delay / analysis_rate, lock.rate};
        best_significance = match.significance;
    }
    const auto jump_at = [&](const Lock& lock) { return lock.lag_s - clock.at(lock.a_s).lag_s; };
    const double since_s = watched_well_s_;
    if (best_significance == 8 || std::abs(jump_at(best)) < least_jump_s) return std::nullopt;
    // A sound that repeats matches elsewhere, but also where the clock stands.
    if (matches(*path, clock.at(best.a_s)) || matches(*path, clock.at(best.a_s + jump_at(best)))) return std::nullopt;
    // Another known talker may turn out to fit better just where the clock stood.
    if (!find_again(keep_to_latest(best, shortest_look_s, 0)) || std::abs(jump_at(last_clock_)) <= least_jump_s)
        return std::nullopt;
    return Lock{since_s, jump_at(last_clock_)};
}

std::optional<Lock> LiveLink::step(std::int64_t middle) {
    const double a_s = seconds(middle);
    const Lock before = tracker_.clock(a_s);
    const bool sounding = stands_out(before);
    const bool audible = a_.has_sound(a_s, hop_s / 2) && b_.has_sound(before.b_s(), hop_s / 2);
    const auto delay = audible && (sounding || is_fresh()) ? tracker_.step(a_s) : std::nullopt;
    if (!delay) {
        if (sounding) missed_s_ += hop_s;
        if (a_.sound->has_sound(a_s, hop_s / 2) && b_.sound->has_sound(before.b_s(), hop_s / 2))
            contradicted_s_ += hop_s;
        return std::nullopt;
    }
    std::optional<Lock> jump;
    if (std::exchange(epoch_, delay->epoch) != delay->epoch) {
        jump = Lock{a_s - frame_s, delay->lag_s - last_clock_.at(a_s).lag_s};
    }
    if (jump || (first_delays_ && a_s - seconds(first_) > 6)) first_delays_.reset();
    if (first_delays_) first_delays_->push_back(*delay);
    last_clock_ = tracker_.clock(a_s);
    found_s_ = a_s;
    missed_s_ = contradicted_s_ = 0;
    failed_watches_ = 0;
    last_path_ = delay->path;
    ++found_;
    calls_ ? learn_calls(*delay) : learn_talker(*delay);
    return jump;
}

// The first frames were cut before the rate was known, and would blur all that is learnt for a minute. The tracks
// still hold them, so they are taken again.
void LiveLink::start_over() {
    std::vector<Delay> delays = *std::exchange(first_delays_, std::nullopt);
    std::erase_if(delays, [&](const Delay& delay) { return delay.path != last_path_; });
    if (delays.size() < frames_to_tell_rate - 1) return;
    std::vector<double> rates;
    for (std::size_t i = 1; i < delays.size(); ++i) {
        for (std::size_t k = i + 2; k < delays.size(); ++k) {
            rates.push_back((delays[k].lag_s - delays[i].lag_s) / (delays[k].a_s - delays[i].a_s));
        }
    }
    const Lock line{delays.back().a_s, delays.back().lag_s, quantile(rates, 0.5)};
    const Lock agreed = clock(line.a_s);
    last_clock_ = line.at(seconds(first_));
    tracker_ = DelayTracker(a_, b_, {last_clock_, inverted_});
    talkers_.clear();
    if (calls_) *calls_ = CallPath(*a_.sound, *b_.sound);
    found_ = call_frames_ = 0;
    leading_talker_ = call_path_id_ = last_path_ = 0;
    for (std::int64_t frame = first_; frame < next_; frame += hop) step(frame);
    if (!aligning_) agree_with(agreed);
}

void LiveLink::learn_talker(const Delay& delay) {
    const bool has_chosen = found_ > frames_to_choose;
    std::erase_if(talkers_, [&](const auto& entry) {
        return !aligning_ || (has_chosen && entry.first != leading_talker_) ||
               tracker_.known_path(entry.first) == nullptr;
    });
    if (!aligning_ || (has_chosen && delay.path != leading_talker_)) return;
    Talker& talker = talkers_[delay.path];
    const CrossFrame& frame = comparer_.compare({delay.a_s, delay.lag_s, tracker_.clock(delay.a_s).rate});
    const PathMatch match = tracker_.known_path(delay.path)->measure(frame, 0, *aligned_);
    talker.transfer.add(frame.phase, frame, match.weight);
    if (const auto late_s = edge_lateness_s(a_, b_, delay)) talker.edges_s.push_back(*late_s);
    if (!is_due(++talker.frames)) return;

    const auto leader = talkers_.find(leading_talker_);
    if (leader == talkers_.end() || leader->second.frames < talker.frames) leading_talker_ = delay.path;
    if (delay.path != leading_talker_) return;
    constant_ = find_direct_sound(talker.transfer, agreed_lateness_s(talker.edges_s));
    aligning_ = talker.frames < frames_to_align;
}

void LiveLink::learn_calls(const Delay& delay) {
    // A new fingerprint that lasts means that something has been moved.
    strange_call_frames_ = delay.path == call_path_id_ ? 0 : strange_call_frames_ + 1;
    if (strange_call_frames_ > 4) {
        *calls_ = CallPath(*a_.sound, *b_.sound);
        call_path_id_ = delay.path;
        aligning_ &= found_ <= frames_to_choose;
        call_frames_ = 0;
    }
    calls_->learn(tracker_.clock(delay.a_s), samples_at(shared_span(tracker_.clock(delay.a_s)).first),
                  samples_at(delay.a_s) + hop);
    if (!aligning_ || ++call_frames_ > frames_to_align || (has_call_direct_ && !is_due(call_frames_))) return;
    if (const auto arrival = calls_->direct_sound()) {
        constant_ = {-arrival->delay_s, arrival->sigma_s};
        has_call_direct_ = true;
    }
}

}  // namespace fieldloom::audio
