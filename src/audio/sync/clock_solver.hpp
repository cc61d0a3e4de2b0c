#pragma once

#include <span>
#include <vector>

namespace fieldloom::audio {

/// How freely a clock may bend.
struct Wander {
    double variance = 0;  ///< How fast its rate's variance grows, per second. 0 makes it a straight line.
    double knot_s = 0;    ///< How finely the curve is drawn.
};

/// What is known of one clock beforehand.
struct ClockModel {
    bool fixed = false;  ///< It keeps perfect time, apart from its steps.
    Wander wander;
    std::vector<double> steps_s;  ///< Roughly how much each segment lies later than the one before.
};

/// What to add to a device's time to get the common time.
struct ClockCurve {
    double first_s = 0;
    double knot_s = 1;
    std::vector<double> knots_s{0, 0};  ///< Joined by straight lines, which carry on past the ends.
    std::vector<double> segment_offsets_s{0};
    double sigma_s = 0;  ///< The doubt at its ends.

    double correction_s(double time_s, std::size_t segment) const;
};

struct Sighting {
    std::size_t clock = 0;
    std::size_t segment = 0;
    double time_s = 0;
};

/// Two devices heard one sound: A's corrected time, plus the constant of the sound's path, is B's.
struct Tie {
    Sighting a;
    Sighting b;
    std::size_t constant = 0;
    double sigma_s = 0;
};

struct ClockSolution {
    std::vector<ClockCurve> curves;  ///< Each is 0 at its first knot; the constants hold the rest.
    std::vector<double> constants_s;
    std::vector<double> residuals_s;  ///< One for each tie.
    double log_evidence = 0;          ///< Comparable between models of the same ties.
};

/// Solves for all clocks and path constants at once, by sparse least squares. Each rate is a smoothed random
/// walk, so this is a Kalman smoother's answer.
ClockSolution solve_clocks(std::span<const ClockModel> models, std::span<const Tie> ties);

/// A measurement of one clock's offset less another's.
struct Difference {
    std::size_t a = 0;
    std::size_t b = 0;
    double value_s = 0;
    double sigma_s = 0;
};

struct Offset {
    double value_s = 0;
    double sigma_s = 0;
};

/// The offsets that agree best with the differences, with `origin`'s at 0. A difference that the others
/// contradict loses its weight.
std::vector<Offset> solve_offsets(std::size_t count, std::span<const Difference> differences, std::size_t origin);

}  // namespace fieldloom::audio
