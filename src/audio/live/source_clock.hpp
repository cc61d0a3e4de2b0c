#pragma once

#include "fieldloom/audio/sync/frame_comparer.hpp"

namespace fieldloom::audio {

/// The same two clocks the other way round.
Lock reversed(const Lock& lock);
/// From A to C, given A to B and B to C.
Lock chained(const Lock& first, const Lock& second);

/// Where one source's track lies on the room's timeline. Each Lock has the track as A and the room as B.
class SourceClock {
public:
    explicit SourceClock(bool reference) : reference_(reference) {}

    /// What the timestamps say at the latest block, whose time becomes the present.
    void stamp(const Lock& prior, double sigma_s);
    /// The timestamps have stepped by that much and the sound has not.
    void rebase(double by_s) { bias_s_ -= by_s; }
    /// The track has broken, and lies where the timestamps put it until sound says better.
    void shake();
    /// It has nothing better to go by than where it is.
    void settle() { shaken_ = false; }
    /// Back to the timestamps alone.
    void release();

    /// Sound ties it to `parent`. `to_parent` has the parent's track as B.
    void follow(const SourceClock& parent, const Lock& to_parent, double sigma_s, double rate_sigma);
    /// Nothing ties it to a surer source.
    void stand_alone();

    const Lock& line() const { return line_; }
    const Lock& prior() const { return prior_; }
    double sigma_s() const { return sigma_s_; }
    /// How much doubt it has gathered since sound last held it.
    double coasting_sigma_s() const;

    bool is_shaken() const { return shaken_; }

private:
    bool reference_;
    bool stamped_ = false;
    bool held_ = false;
    bool shaken_ = false;
    Lock prior_;
    double prior_sigma_s_ = 0;
    double bias_s_ = 0;  ///< The line less the prior, when sound last held it.
    Lock line_;
    double sigma_s_ = 0;
    Lock last_held_;  ///< With the rate of the last minutes.
    double held_for_s_ = 0;
    double held_sigma_s_ = 0;
    double rate_sigma_ = 0;
};

}  // namespace fieldloom::audio
