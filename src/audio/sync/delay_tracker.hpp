#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fieldloom/audio/sync/acoustic_path.hpp"
#include "fieldloom/audio/sync/clock_filter.hpp"

namespace fieldloom::audio {

/// No change of seat or talker moves a delay further: it is 8.5 m of air.
inline constexpr double longest_path_change_s = 0.025;

/// One measured delay between two devices. It is the clock's lag, plus a constant for its path, plus a step for
/// its epoch, plus whatever the talker swayed; only a fit can part them.
struct Delay {
    double a_s = 0;
    double lag_s = 0;
    double sigma_s = 0;
    std::size_t path = 0;
    std::size_t epoch = 0;  ///< Changes wherever the lag jumped.
    float information = 0;

    double b_s() const { return a_s + lag_s; }
};

/// Where to start following two devices.
struct Seed {
    Lock lock;
    bool inverted = false;
    float significance = 0;
};

/// Follows the delay between two devices, a frame at a time. It is causal: a step reads no further than half a
/// frame past its time, or a second past it while it looks for a lost lock, and it keeps only a few frames.
class DelayTracker {
public:
    DelayTracker(const Signal& a, const Signal& b, const Seed& seed);

    /// Steps should be whole hops apart, and may run either way. Empty when the two shared no sound.
    std::optional<Delay> step(double a_s);

    /// Goes on from another place with the same paths, in an earlier epoch or else in a new one.
    void restart(const Lock& lock, std::optional<std::size_t> epoch = {});

    /// Looks within 170 ms of `expected` for a known path, echoes and all, and goes on from there if it is found.
    /// For when a device is known to have lost time: one frame decides, and a part of one is often enough.
    bool find_again(const Lock& expected);

    /// The clock alone.
    Lock clock(double a_s) const { return filter_.predict(a_s); }
    double clock_sigma_s(double a_s) const { return filter_.lag_sigma_s(a_s); }

    /// By Delay::path. Null once it has made way for another.
    const AcousticPath* known_path(std::size_t id) const { return paths_[id].get(); }

    /// By Delay::path. Those that were heard only briefly are null.
    std::vector<std::unique_ptr<AcousticPath>> take_paths() { return std::move(paths_); }

private:
    struct Heard {
        CrossFrame frame;  ///< Aligned to its path, where it has one.
        std::optional<std::size_t> path;
        PathMatch match;
        bool usable = false;
    };
    struct Jump {
        double by_s = 0;
        float significance = 0;
        std::size_t path = 0;
    };

    void add_path(const AcousticPath& path);
    BestPath hear(double a_s);
    bool confirm_jump(double a_s, const PathMatch& unmoved);
    Jump find_jump(const Lock& lock, double tried_s, const PathMatch& unmoved);
    void look_for_jump(double a_s, const PathMatch& unmoved);
    bool is_repetition(const Lock& lock, const Jump& jump);
    bool is_new_path(const BestPath& best) const;
    void remember();

    const Signal* a_;
    const Signal* b_;
    FrameComparer comparer_;
    ClockFilter filter_;
    std::vector<std::unique_ptr<AcousticPath>> paths_;
    std::vector<const AcousticPath*> live_paths_;
    std::vector<std::size_t> live_ids_;
    std::unique_ptr<Heard> now_ = std::make_unique<Heard>();
    std::unique_ptr<Heard> previous_ = std::make_unique<Heard>();
    std::unique_ptr<Heard> before_previous_ = std::make_unique<Heard>();
    std::unique_ptr<CrossSpectrum> trial_ = std::make_unique<CrossSpectrum>();
    std::optional<Jump> suspected_;
    std::vector<double> last_heard_s_;  ///< By path.
    int small_jumps_ = 0;               ///< Rises in the lag less falls, as time runs forwards.
    double last_step_s_ = 0;
    std::size_t epoch_ = 0;
    std::size_t epochs_ = 1;
    float usual_coherence_ = 0;
    int misses_ = 0;
    int trusted_frames_ = 6;  ///< The seed vouches for the first few, which lets a faint path form.
};

}  // namespace fieldloom::audio
