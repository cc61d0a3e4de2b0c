#pragma once

#include "fieldloom/optics/schedule/probes.hpp"

// How fine a fixed step each subject needs. It is a diagnostic: nothing here reaches the stepper or the order.
namespace fieldloom::optics::schedule {

constexpr double default_epsilon = 1e-3;

/// A mismatch counts 1, an angle its radians, and a distance its share of the subject's thickness, up to 1.
constexpr std::array<std::string_view, 8> risk_term_names{"object",          "domain",       "portal_crossings",
                                                          "boundary_events", "hit_distance", "normal_angle",
                                                          "path_deviation",  "winner_change"};
using RiskTerms = std::array<double, risk_term_names.size()>;

/// Against the reference, but for the last term: what a ray ends on differs from what it does at the next finer step.
RiskTerms risk_terms(const RayEnd& end, const RayEnd& finer, const RayEnd& reference, double thickness);

constexpr std::array<std::string_view, 3> level_names{"coarse", "medium", "fine"};

struct PrecisionProfile {
    struct Level {
        double step = 0;
        RiskTerms terms{};  ///< Of the probe whose sum is the highest.
        double risk = 0;    ///< That sum.
    };
    std::array<Level, level_names.size()> levels;
    double reference_step = 0;
    /// The coarsest level that is under epsilon, as all finer ones are. Nothing if even the fine one is not.
    std::optional<std::size_t> required;
};

/// The fine step: the stepper's own if that is fixed, or else one that suits the smallest medium. The medium step is
/// 8 times as long, the coarse one 64 times, and the reference a quarter.
double fine_step_of(const World& world, const Stepping& stepping);

/// Traces a subject's probes again at each step. `tracer` is of f64, so that rounding is not taken for the step's
/// error.
PrecisionProfile profile_of(const Subject& subject, std::span<const Probe> probes, const CpuTracer& tracer,
                            double fine_step, double epsilon);

}  // namespace fieldloom::optics::schedule
