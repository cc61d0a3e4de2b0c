#include "fieldloom/audio/sync/delay_tracker.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::audio {
namespace {

constexpr std::size_t most_paths = 16;
/// A talker who never sits still would otherwise start a path with every sentence.
constexpr int most_paths_per_seat = 3;
constexpr int settled_frames = 8;
constexpr double absence_s = 3;
/// A wide search tries thousands of delays, so chance reaches higher than it does nearby.
constexpr float significant_anywhere = 6.5F;

/// Without echoes, a loss as long as the delay between two talkers lays one's sound on the other's path, where it
/// matches as clearly as on its own. Only the balance between the devices gives it away.
bool is_on_the_wrong_path(const PathMatch& unmoved, float best_imbalance_db = 0) {
    return unmoved.coherence > 0.5F && unmoved.imbalance_db > best_imbalance_db + 10;
}

bool unmasks(const PathMatch& moved, const PathMatch& unmoved) {
    return moved.coherence > 0.5F && is_on_the_wrong_path(unmoved, moved.imbalance_db);
}

bool beats(const PathMatch& moved, const PathMatch& unmoved) {
    return moved.significance > std::max(significant_anywhere, 1.5F * unmoved.significance) || unmasks(moved, unmoved);
}

}  // namespace

DelayTracker::DelayTracker(const Signal& a, const Signal& b, const Seed& seed)
    : a_(&a), b_(&b), comparer_(a, b), filter_(seed.lock) {
    add_path(AcousticPath(seed.inverted));
}

void DelayTracker::restart(const Lock& lock, std::optional<std::size_t> epoch) {
    filter_ = ClockFilter(lock);
    epoch_ = epoch ? *epoch : epochs_++;
    suspected_.reset();
    misses_ = 0;
    now_->usable = false;
    remember();
    previous_->usable = before_previous_->usable = false;
}

bool DelayTracker::find_again(const Lock& expected) {
    const CrossFrame& frame = comparer_.compare(expected);
    const AcousticPath* found = nullptr;
    PathMatch best{.significance = significant_anywhere};
    for (const AcousticPath* path : live_paths_) {
        const PathMatch match = path->measure(frame, path->search(frame, frame_size / 4), *trial_);
        if (match.significance <= best.significance || !path->is_kept_by(frame, *trial_, match)) continue;
        found = path;
        best = match;
    }
    if (found == nullptr) return false;
    Lock lock{expected.a_s, expected.lag_s + best.delay / analysis_rate, expected.rate};
    best = found->measure(comparer_.compare(lock), 0, *trial_);
    lock.lag_s += best.delay / analysis_rate;

    ClockFilter filter = filter_;
    filter.jump(lock.lag_s - filter.predict(lock.a_s).lag_s);
    filter.update(lock.a_s, lock.lag_s, best.sigma / analysis_rate);
    now_->path.reset();
    previous_->usable = false;
    restart(lock, epoch_);
    filter_ = filter;
    return true;
}

void DelayTracker::add_path(const AcousticPath& path) {
    if (live_paths_.size() == most_paths) {
        const auto least_heard = std::ranges::min_element(live_paths_, {}, &AcousticPath::frames);
        paths_[live_ids_[least_heard - live_paths_.begin()]] = nullptr;
    }
    paths_.push_back(std::make_unique<AcousticPath>(path));
    last_heard_s_.push_back(last_step_s_);
    live_paths_.clear();
    live_ids_.clear();
    for (std::size_t id = 0; id < paths_.size(); ++id) {
        if (!paths_[id]) continue;
        live_paths_.push_back(paths_[id].get());
        live_ids_.push_back(id);
    }
}

BestPath DelayTracker::hear(double a_s) {
    const CrossFrame& frame = comparer_.compare(filter_.predict(a_s));
    const BestPath best = match_paths(live_paths_, frame, now_->frame.phase);
    if (!best.match.found()) now_->frame.phase = frame.phase;
    now_->frame.norm = frame.norm;
    now_->frame.level_ratio = frame.level_ratio;
    now_->match = best.match;
    now_->usable = true;
    return best;
}

std::optional<Delay> DelayTracker::step(double a_s) {
    now_->path.reset();
    now_->usable = false;
    if (!a_->has_sound(a_s, near_sound_s) && !b_->has_sound(filter_.predict(a_s).b_s(), near_sound_s)) {
        remember();
        return std::nullopt;
    }
    BestPath best = hear(a_s);
    if (confirm_jump(a_s, best.match)) {
        best = hear(a_s);
    } else if (!best.match.found() || best.match.coherence < 0.5F * usual_coherence_ ||
               is_on_the_wrong_path(best.match)) {
        look_for_jump(a_s, best.match);
    }

    std::optional<Delay> delay;
    if (suspected_) {
        now_->usable = false;
    } else if (is_new_path(best)) {
        if (const AcousticPath path(before_previous_->frame); path.is_centred()) {
            add_path(path);
            previous_->usable = false;
            best = hear(a_s);
        }
    }
    if (!suspected_ && best.match.found()) {
        const double lag_s = filter_.predict(a_s).lag_s + best.match.delay / analysis_rate;
        delay = {a_s, lag_s, best.match.sigma / analysis_rate, live_ids_[best.index], epoch_, best.match.information};
        filter_.update(a_s, lag_s, delay->sigma_s);
        now_->path = delay->path;
        last_heard_s_[delay->path] = a_s;
        usual_coherence_ += 0.1F * (best.match.coherence - usual_coherence_);
        misses_ = 0;
    } else if (!suspected_ && trusted_frames_ > 0) {
        now_->path = 0;
        now_->match.weight.fill(0.3F);
        now_->match.band_coherence.fill(0.1F);
    }
    last_step_s_ = a_s;
    if (now_->path && trusted_frames_ > 0) --trusted_frames_;
    remember();
    return delay;
}

// A frame is learnt one step late. It overlaps the next one, which it would otherwise match whatever they held.
void DelayTracker::remember() {
    if (previous_->usable && previous_->path && paths_[*previous_->path]) {
        paths_[*previous_->path]->learn(previous_->frame, previous_->match);
    }
    std::swap(before_previous_, previous_);
    std::swap(previous_, now_);
}

// Two frames that do not overlap agree far better with each other than the known paths can account for.
bool DelayTracker::is_new_path(const BestPath& best) const {
    const Heard& earlier = *before_previous_;
    const bool still_forming = best.match.found() && live_paths_[best.index]->frames() < settled_frames;
    if (!earlier.usable || still_forming || trusted_frames_ > 0 || best.alike >= most_paths_per_seat) return false;
    const BandSums sums = sum_products(now_->frame.phase, earlier.frame.phase);
    float shared = 0;
    float explained = 0;
    float chance = 0;
    for (std::size_t band = 0; band < band_count; ++band) {
        const float length = now_->frame.norm[band] * earlier.frame.norm[band];
        shared += sums.re[band] / length;
        chance += std::pow(sums.im[band] / length, 2.0F);
        if (earlier.path && best.match.found()) {
            explained += earlier.match.band_coherence[band] * best.match.band_coherence[band];
        }
    }
    const float unexplained = shared - explained;
    return unexplained > 0.4F * shared && unexplained > 5 * std::sqrt(std::max(chance, 1.0F * band_count / band_size));
}

DelayTracker::Jump DelayTracker::find_jump(const Lock& lock, double tried_s, const PathMatch& unmoved) {
    const CrossFrame& frame = comparer_.compare({lock.a_s, lock.lag_s + tried_s, lock.rate});
    const double doubt_s = 3 * filter_.lag_sigma_s(lock.a_s);
    Jump best;
    float best_score = 0;
    const double least_s = (filter_.sees_sway() ? 2 : 1) * AcousticPath::sway_reach / analysis_rate;
    for (const std::size_t id : live_ids_) {
        const AcousticPath* path = paths_[id].get();
        const PathMatch match = path->measure(frame, path->search(frame, frame_size / 4), *trial_);
        const double by_s = tried_s + match.delay / analysis_rate;
        // Without echoes every talker's path fits equally, and only the balance tells whose sound it is.
        const float score = match.significance / (1 + match.imbalance_db / 20);
        if (!beats(match, unmoved) || score <= best_score || std::abs(by_s) < least_s) continue;
        if (std::abs(by_s) > longest_path_change_s || std::abs(by_s) < doubt_s || unmasks(match, unmoved) ||
            path->is_kept_by(frame, *trial_, match)) {
            best = {by_s, match.significance, id};
            best_score = score;
        }
    }
    return best;
}

void DelayTracker::look_for_jump(double a_s, const PathMatch& unmoved) {
    const Lock lock = filter_.predict(a_s);
    if (!a_->has_sound(a_s, hop_s / 2) || !b_->has_sound(lock.b_s(), 1)) return;
    Jump best = find_jump(lock, 0, unmoved);
    if (!unmoved.found()) ++misses_;
    if (best.significance == 0 && misses_ >= 2 && (misses_ < 6 || misses_ % 3 == 0)) {
        for (const double tried_s : {-0.25, 0.25, -0.5, 0.5, -0.75, 0.75}) {
            const Jump jump = find_jump(lock, tried_s, unmoved);
            if (jump.significance > best.significance) best = jump;
        }
    }
    if (best.significance > 0 && !is_repetition(lock, best)) suspected_ = best;
}

// A word said twice matches far away, but if the devices also share sound where they stand, they have not moved:
// someone new is talking.
bool DelayTracker::is_repetition(const Lock& lock, const Jump& jump) {
    constexpr double shortest_word_s = 0.08;
    if (std::abs(jump.by_s) < shortest_word_s) return false;
    const CrossFrame& frame = comparer_.compare(lock);
    return std::ranges::any_of(live_paths_, [&](const AcousticPath* path) {
        const double delay = path->search(frame, static_cast<int>(longest_path_change_s * analysis_rate));
        return path->measure(frame, delay, *trial_).significance >
               std::max(significant_anywhere, jump.significance / 3);
    });
}

// One frame can be fooled by a sound that repeats, so the next must agree.
bool DelayTracker::confirm_jump(double a_s, const PathMatch& unmoved) {
    if (!suspected_) return false;
    const double by_s = suspected_->by_s;
    const std::size_t path = suspected_->path;
    suspected_.reset();
    const Lock lock = filter_.predict(a_s);
    const CrossFrame& frame = comparer_.compare({a_s, lock.lag_s + by_s, lock.rate});
    const PathMatch moved = match_paths(live_paths_, frame, *trial_).match;
    if (!beats(moved, unmoved)) return false;
    if (is_repetition(lock, {by_s, moved.significance})) return false;

    // A device that keeps losing samples may lose some just as a new talker begins, and that talker's path is then
    // formed off by as much. It shows when they return, as a jump against the run of the others.
    if (std::abs(by_s) < longest_path_change_s) {
        const int sign = (a_s > last_step_s_) == (by_s > 0) ? 1 : -1;
        const bool returning = std::abs(a_s - last_heard_s_[path]) > absence_s;
        if (returning && sign * small_jumps_ <= -2) {
            add_path(paths_[path]->delayed(by_s * analysis_rate));
            return true;
        }
        small_jumps_ += sign;
    }
    filter_.jump(by_s + moved.delay / analysis_rate);
    epoch_ = epochs_++;
    before_previous_->usable = false;
    return true;
}

}  // namespace fieldloom::audio
