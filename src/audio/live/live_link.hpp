#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "fieldloom/audio/live/call_path.hpp"
#include "fieldloom/audio/live/recent_sound.hpp"
#include "fieldloom/audio/sync/delay_tracker.hpp"
#include "fieldloom/audio/sync/direct_sound.hpp"

namespace fieldloom::audio {

/// Follows the sound that two live sources share. Times are on their tracks. B may be the loudspeaker.
class LiveLink {
public:
    /// It begins with the frame that starts at `from_s`.
    LiveLink(const RecentSound& a, const RecentSound& b, const Seed& seed, double from_s, bool hears_calls);

    /// Takes every frame that both now hold. `expected` is what the room believes of the two, for use in doubt.
    /// Returns about where the lag jumped unannounced, if it did, with by how much as its `lag_s`.
    std::optional<Lock> advance(const Lock& expected);
    /// For sources whose timestamps may not show lost time: also checks each tenth of a second, and so finds a loss
    /// in half the time that whole frames take.
    void watch_closely() { watching_ = true; }
    /// One of the two has lost time or started anew, perhaps at another rate.
    void doubt(bool of_rate);

    /// B against A, with the constant that aligns them.
    Lock clock(double a_s) const;
    double sigma_s(double a_s) const;
    double clock_sigma_s(double a_s) const { return tracker_.clock_sigma_s(a_s); }

    /// Until it has heard enough, the constant is the one at which the direct sound coincides. This fixes it
    /// instead so that the link agrees with `clock` at its latest measurement.
    void agree_with(const Lock& clock);
    /// The jump that it has just told of was no clock's, and moves nothing.
    void ignore_jump(double jump_s) {
        aligning_ = false;
        constant_.delay_s -= jump_s;
    }
    /// Counts the direct sound as that much earlier in A than it was heard.
    void allow_for_flight(double flight_s) { flight_s_ = flight_s; }

    /// It has measured lately.
    bool is_fresh() const;
    /// It has met no long stretch of sound that it could not explain.
    bool is_hopeful() const { return missed_s_ < 2.5; }
    /// It failed before it had matched for long.
    bool was_chance() const;
    int frames_found() const { return found_; }
    double missed_s() const { return missed_s_; }
    /// Null unless B is the loudspeaker.
    CallPath* call_path() { return calls_.get(); }
    /// Without the constant, as the call path takes it. Empty in doubt.
    std::optional<Lock> bare_clock(double a_s) const;

private:
    /// A track as the tracker may see it. Steady sound counts, since the link itself skips what is not worth a look.
    struct View final : Signal {
        explicit View(const RecentSound& track) : sound(&track) {}
        void read(std::int64_t first, std::span<float> samples) const override;
        bool has_sound(double time_s, double reach_s) const override { return sound->is_audible(time_s, reach_s); }

        const RecentSound* sound;
        std::optional<std::pair<double, double>> only_s;
    };
    struct Talker {
        Transfer transfer;
        std::vector<double> edges_s;  ///< See edge_lateness_s().
        int frames = 0;
    };

    std::pair<double, double> shared_span(const Lock& lock) const;
    bool stands_out(const Lock& lock) const;
    Lock keep_to_latest(const Lock& lock, double length_s, double margin_s);
    bool find_again(const Lock& lock);
    void look_again(const Lock& expected);
    std::optional<Lock> watch();
    bool matches(const AcousticPath& path, const Lock& lock);
    std::optional<Lock> step(std::int64_t middle);
    void start_over();
    void learn_talker(const Delay& delay);
    void learn_calls(const Delay& delay);

    View a_;
    View b_;
    DelayTracker tracker_;
    FrameComparer comparer_;
    std::unique_ptr<CrossSpectrum> aligned_ = std::make_unique<CrossSpectrum>();
    std::map<std::size_t, Talker> talkers_;  ///< Only until the constant is settled.
    std::size_t leading_talker_ = 0;
    std::unique_ptr<CallPath> calls_;
    std::size_t call_path_id_ = 0;
    int call_frames_ = 0;
    int strange_call_frames_ = 0;
    bool has_call_direct_ = false;

    bool inverted_;
    /// The first few, until they have given the rate or something has broken.
    std::optional<std::vector<Delay>> first_delays_{std::in_place};
    std::int64_t first_;
    std::int64_t next_;  ///< The middle of the next frame, in A's samples.
    double found_s_;
    Lock last_clock_;
    double looked_s_;
    double watched_well_s_ = 0;
    int failed_watches_ = 0;
    std::size_t last_path_ = 0;
    bool watching_ = false;
    double missed_s_ = 0;
    double contradicted_s_ = 0;  ///< The part of that in which both had sound.
    int found_ = 0;
    std::size_t epoch_ = 0;
    bool in_doubt_ = false;
    bool rate_in_doubt_ = false;
    bool aligning_ = true;
    DirectSound constant_{0, 100e-6};
    double flight_s_ = 0;
};

}  // namespace fieldloom::audio
