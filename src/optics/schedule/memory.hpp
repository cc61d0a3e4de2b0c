#pragma once

#include "fieldloom/optics/schedule/orders.hpp"
#include "fieldloom/optics/schedule/precision.hpp"

namespace fieldloom::optics::schedule {

/// What became of an observer's probes in a frame. In the first frame the fingerprint has changed, from none.
enum class Reason {
    cache_reused,
    camera_moved_slightly,       ///< They were reprojected, and the confidence decayed.
    camera_moved_significantly,  ///< They were shot again, as for the next two.
    scene_fingerprint_changed,
    stepper_settings_changed,  ///< The profile is made again too.
    probe_budget_exhausted,    ///< They were due to be shot again, but riskier observers took the rays.
};
constexpr std::array<std::string_view, 6> reason_names{"cache_reused",
                                                       "camera_moved_slightly",
                                                       "camera_moved_significantly",
                                                       "scene_fingerprint_changed",
                                                       "stepper_settings_changed",
                                                       "probe_budget_exhausted"};

/// Turns a probe's risk into a tile's: the squared difference, summed over three channels, that an unseen thing is
/// expected to have from its background.
constexpr float usual_contrast = 0.3F;
/// Below this an observer is stale, and has no influence at all.
constexpr float least_confidence = 0.25F;

/// All that is remembered of one subject.
struct SubjectObserver {
    Subject subject;
    std::vector<Anchor> anchors;  ///< Empty until it is first probed.
    std::vector<Probe> probes;
    Pinhole probed_from;
    std::unique_ptr<const PrecisionProfile> precision;  ///< Null until it is profiled.
    float risk = 0;  ///< The highest of its probes', or a guess from its size until it has been probed.
    float confidence = 0;
    float trust = 0;  ///< The confidence if the camera had not moved: what changes to the scene have left.
    std::vector<std::uint32_t> tiles;  ///< Those that its probes touch in this frame.
    std::uint32_t cache_version = 0;   ///< How often it has been probed.
    Reason reason = Reason::scene_fingerprint_changed;
    std::optional<Reason> due = Reason::scene_fingerprint_changed;  ///< Why it waits to be probed, if it does.

    bool is_stale() const { return confidence < least_confidence; }
    /// Where straight light would have to come from to look as that of one of its probes does.
    glm::dvec3 apparent_point(const Probe& probe) const;
};

/// The counts of one frame.
struct Survey {
    std::size_t probes = 0;
    std::size_t reused_probes = 0;
    std::size_t rays = 0;        ///< Of scouting, aiming and probing.
    std::size_t cache_hits = 0;  ///< These two count observers.
    std::size_t cache_misses = 0;
    std::size_t stale_tiles = 0;  ///< Those that stale observers would have seeded.
    float highest_risk = 0;
    float highest_confidence = 0;
    double milliseconds = 0;
};

/// Rays for one frame's probes: a 64th of the pixels, but from 768 to 4,096, however many objects there are.
std::size_t default_probe_budget(const TileGrid& grid);

/// An observer for each subject of a world, kept from frame to frame. One thread at a time; it probes on the threads
/// of the caller's oneTBB arena, with the same result for any number of them.
class Memory {
public:
    /// Also to change the world: observers stay with their ids. `tracer` is of that world; without one, one is made.
    void set_world(std::shared_ptr<const World> world, std::shared_ptr<const CpuTracer> tracer);
    /// As if no frame had been seen.
    void forget();

    /// Brings the observers up to this frame, with at most `probe_budget` rays. `stepping` is the picture's.
    Seeding observe(const Sight& sight, const Stepping& stepping, std::size_t probe_budget);
    /// Gives a profile to those that have a probe that arrived and lack one: the 64 riskiest.
    void profile(double epsilon);

    /// Scatters the cached probes and their risks, to show that a wrong cache costs time and nothing else.
    void poison(std::uint64_t seed);

    std::uint64_t fingerprint() const { return fingerprint_; }
    const World& world() const { return *world_; }
    const std::vector<SubjectObserver>& observers() const { return observers_; }
    const Survey& survey() const { return survey_; }

private:
    void refresh(const Sight& sight, const Pinhole& pinhole, std::size_t probe_budget);

    std::shared_ptr<const World> world_;
    std::shared_ptr<const CpuTracer> tracer_;
    std::optional<Prober> prober_;
    std::optional<CpuTracer> exact_tracer_;
    std::uint64_t fingerprint_ = 0;
    std::uint64_t bending_fingerprint_ = 0;  ///< Of media and portals alone.
    std::optional<Stepping> stepping_;
    std::vector<SubjectObserver> observers_;
    Survey survey_;
};

}  // namespace fieldloom::optics::schedule
