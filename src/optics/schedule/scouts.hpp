#pragma once

#include <span>
#include <vector>

#include "fieldloom/optics/schedule/sight.hpp"
#include "fieldloom/optics/tracer/cpu_tracer.hpp"

namespace fieldloom::optics::schedule {

/// A probe or a scout need only land in the right tile, so it takes longer steps than the picture's rays.
constexpr Stepping probe_stepping{.tolerance = 1e-4, .max_steps = 2000};

/// Rays that fan out over each strong lens and portal of one frame, to find where a thing may be seen a second time.
class Scouts {
public:
    Scouts() = default;
    /// `tracer` is of the world without its objects.
    Scouts(const World& world, const CpuTracer& tracer, const Sight& sight, std::size_t most_rays);

    std::size_t rays() const { return rays_; }
    /// The places on the screen of the scouts that pass the target closer than their neighbours do, the closest first.
    /// Those near one of its `known` images are left out.
    std::vector<glm::dvec2> starts_for(glm::dvec3 target, std::span<const glm::dvec2> known) const;

private:
    struct Fan {
        glm::dvec3 center{0};
        glm::dvec2 center_px{0};
        /// Ring after ring. A scout off the screen has no path.
        std::vector<glm::dvec2> places;
        std::vector<std::vector<PathPoint>> paths;
    };

    void send(Fan fan, const CpuTracer& tracer, const Sight& sight);

    std::vector<Fan> fans_;
    std::size_t rays_ = 0;
};

}  // namespace fieldloom::optics::schedule
