#pragma once

#include <memory>
#include <span>

#include "fieldloom/optics/schedule/scouts.hpp"
#include "fieldloom/optics/schedule/subjects.hpp"
#include "fieldloom/optics/tracer/cpu_tracer.hpp"

namespace fieldloom::optics::schedule {

/// One ray from the camera to one image of an anchor. It is no part of the picture.
struct Probe {
    std::uint32_t anchor = 0;  ///< Among its subject's.
    glm::dvec2 screen{0};      ///< In pixels.
    Ray ray;                   ///< Its target is the anchor.
    RayEnd end;                ///< With the path's length, the object, the domain, the events and the closest approach.
    bool arrived = false;      ///< It hit its subject or passed its anchor; else the anchor is hidden.
    glm::dvec2 reach_px{0};    ///< How far across and down it vouches for.
    float risk = 0;            ///< The share of a tile here that the coarse pass may get wrong without showing it.
};

/// The tiles that a probe touches when it lies at `screen`: at most four.
std::vector<std::uint32_t> tiles_touched(const Probe& probe, glm::dvec2 screen, const TileGrid& grid);

/// Aims rays at anchors by shooting: Broyden's method on the miss at the closest approach. One shot starts where
/// straight light would show the anchor. Others start from scouts, and find further images.
/// Aiming ignores objects; one last ray then meets them.
/// Anchors within two pixels of each other share their probes.
class Prober {
public:
    /// `tracer` is of this world. Both outlive the prober.
    Prober(const World& world, const CpuTracer& tracer);

    /// Begins a frame, with no more than `most_rays`. Gives the rays spent.
    std::size_t scout(const Sight& sight, std::size_t most_rays);
    /// The rays with which probe() is worth calling in this frame, and with which it seldom runs short.
    struct Allowance {
        std::size_t least = 0;
        std::size_t ample = 0;
    };
    Allowance allowance(std::span<const Anchor> anchors) const;

    struct Findings {
        std::vector<Probe> probes;  ///< None for an anchor with no image on the screen.
        std::size_t rays = 0;
    };
    /// Any number of threads may call at once. The result depends on nothing but the arguments and the frame.
    Findings probe(const Subject& subject, std::span<const Anchor> anchors, std::size_t most_rays) const;

private:
    struct Shot;

    std::vector<std::uint32_t> distinct(std::span<const Anchor> anchors) const;
    std::vector<Shot> further_shots(std::span<const Shot> wanted, std::span<const Shot> landed) const;
    void aim(std::vector<Shot> shots, std::vector<Shot>& landed, std::size_t& rays_left) const;

    const World& world_;
    const CpuTracer& tracer_;
    CpuTracer aiming_tracer_;
    Sight sight_;
    Pinhole pinhole_;
    Scouts scouts_;
};

}  // namespace fieldloom::optics::schedule
