#include "fieldloom/audio/sync/pair_fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

/// Wander, as growth of the rate's variance each second. A crystal in a draught stays under the first; changes
/// as quick as a talker's sway exceed it. Beside a moving talker only the second can be told from the talker.
constexpr double most_wander = 1e-12;
constexpr double most_wander_under_sway = 4e-14;
constexpr double least_wander = 1e-20;
/// In nats. A curve must beat the line by this much, because a false bend ruins any extrapolation.
constexpr double evidence_for_a_curve = 12;
constexpr double shortest_curve_s = 20;
/// A talker's position stays alike for some 30 s, so that many frames count as one.
constexpr double frames_per_sway = 30 / hop_s;
constexpr double least_sway_s = 10e-6;
constexpr double median_to_sigma = 1.4826;

class Fitter {
public:
    explicit Fitter(std::span<const Delay> delays) : delays_(delays) {
        models_[1].fixed = true;
        for (std::size_t i = 0; i < delays.size(); ++i) {
            const Delay& delay = delays[i];
            ties_.push_back({{0, delay.epoch, delay.a_s}, {1, 0, delay.b_s()}, delay.path, delay.sigma_s});
            if (delay.epoch > models_[0].steps_s.size()) {
                models_[0].steps_s.resize(delay.epoch);
                models_[0].steps_s.back() = i > 0 ? delay.lag_s - delays[i - 1].lag_s : 0;
            }
        }
    }

    /// Takes `sigmas_s` as the noise, and widens it for whatever lies far from the curve that `variance` allows.
    ClockSolution weigh(const std::vector<double>& sigmas_s, double variance) {
        for (std::size_t i = 0; i < ties_.size(); ++i) ties_[i].sigma_s = sigmas_s[i];
        ClockSolution solution = solve(variance);
        for (int round = 0; round < 3; ++round) {
            const double limit = 3 * std::max(spread(solution, sigmas_s), round < 2 ? 0.0 : 1e-2);
            for (std::size_t i = 0; i < ties_.size(); ++i) {
                const double excess = solution.residuals_s[i] / (sigmas_s[i] * limit + 1e-15);
                ties_[i].sigma_s = sigmas_s[i] * std::sqrt(1 + std::min(std::pow(excess, 4), 1e8));
            }
            solution = solve(variance);
        }
        return solution;
    }

    /// The wander with the most evidence, up to `highest`.
    double choose(double highest) {
        if (delays_.back().a_s - delays_.front().a_s < shortest_curve_s) return 0;
        double best = 0;
        double best_evidence = solve(0).log_evidence + evidence_for_a_curve;
        double previous = -std::numeric_limits<double>::infinity();
        for (double variance = highest; variance >= least_wander; variance /= 10) {
            const double evidence = solve(variance).log_evidence;
            if (evidence < previous) break;
            previous = evidence;
            if (evidence > best_evidence) std::tie(best, best_evidence) = std::pair{variance, evidence};
        }
        return best;
    }

    PairFit finish(double variance, bool swaying) {
        ClockSolution solution = solve(variance);
        PairFit fit{std::move(solution.curves[0]), std::move(solution.constants_s), 0, models_[0].wander, swaying};
        std::vector<int> counts(fit.path_constants_s.size());
        for (const Tie& tie : ties_) {
            fit.sigmas_s.push_back(tie.sigma_s);
            if (++counts[tie.constant] > counts[fit.main_path]) fit.main_path = tie.constant;
        }
        return fit;
    }

    /// How many sigmas the residuals typically are.
    static double spread(const ClockSolution& solution, const std::vector<double>& sigmas_s) {
        std::vector<double> sizes;
        for (std::size_t i = 0; i < sigmas_s.size(); ++i)
            sizes.push_back(std::abs(solution.residuals_s[i]) / sigmas_s[i]);
        return median_to_sigma * quantile(sizes, 0.5);
    }

private:
    ClockSolution solve(double variance) {
        // Knots a few times closer than the curve can bend are as good as any number.
        const double length_s = delays_.back().a_s - delays_.front().a_s + hop_s;
        double weight_per_s = 0;
        for (const Tie& tie : ties_) weight_per_s += 1 / (tie.sigma_s * tie.sigma_s * length_s);
        const double knot_s = variance > 0 ? 0.45 / std::pow(variance * weight_per_s, 0.25) : length_s;
        models_[0].wander = {variance, std::clamp(knot_s, std::min(1.0, length_s / 4), length_s / 4)};
        return solve_clocks(models_, ties_);
    }

    std::span<const Delay> delays_;
    std::array<ClockModel, 2> models_;
    std::vector<Tie> ties_;
};

/// How much the delays' own sigmas understate their noise. Second differences hardly see a clock.
double noise_factor(std::span<const Delay> delays) {
    std::vector<double> sizes;
    for (std::size_t i = 4; i < delays.size(); ++i) {
        const Delay& first = delays[i - 4];
        const Delay& middle = delays[i - 2];
        const Delay& last = delays[i];
        const bool unbroken = first.path == middle.path && middle.path == last.path && first.epoch == last.epoch;
        if (!unbroken || last.a_s - first.a_s > 4.5 * hop_s) continue;
        sizes.push_back(std::abs(first.lag_s - 2 * middle.lag_s + last.lag_s) /
                        std::hypot(first.sigma_s, 2 * middle.sigma_s, last.sigma_s));
    }
    constexpr double for_overlapping_frames = 1.2;
    return for_overlapping_frames * (sizes.size() < 8 ? 3 : median_to_sigma * quantile(sizes, 0.5));
}

double with_sway(double sigma_s, double sway_s) {
    return std::sqrt(sigma_s * sigma_s + frames_per_sway * sway_s * sway_s);
}

/// Even a device that is warming up changes its rate by only a few ppm in a minute.
bool could_be_a_crystal(const PairFit& fit, double from_s, double to_s) {
    constexpr double quickest_change = 12e-6;
    constexpr int step_s = 4;
    constexpr std::ptrdiff_t steps_per_minute = 60 / step_s;
    std::vector<double> rates;
    for (int at_s = static_cast<int>(from_s) + step_s; at_s < to_s - step_s; at_s += step_s) {
        rates.push_back(fit.lock_at(at_s, 0).rate);
        const auto [low, high] =
            std::minmax_element(rates.end() - std::min(std::ssize(rates), steps_per_minute), rates.end());
        if (*high - *low > quickest_change) return false;
    }
    return true;
}

}  // namespace

Lock PairFit::lock_at(double a_s, std::size_t epoch) const {
    const double change_s = clock.correction_s(a_s + hop_s, epoch) - clock.correction_s(a_s - hop_s, epoch);
    return {a_s, clock.correction_s(a_s, epoch) + path_constants_s[main_path], change_s / (2 * hop_s)};
}

PairFit fit_pair(std::span<const Delay> delays, const std::vector<bool>& moving) {
    Fitter fitter(delays);
    const auto moves = [&](const Delay& delay) { return delay.path < moving.size() && moving[delay.path]; };
    std::vector<double> sigmas_s(delays.size());

    if (std::ranges::count_if(delays, moves) <= std::ssize(delays) / 3) {
        const double factor = noise_factor(delays);
        std::ranges::transform(delays, sigmas_s.begin(), [&](const Delay& delay) {
            return with_sway(factor * delay.sigma_s + 1e-10, moves(delay) ? 10 * least_sway_s : 0);
        });
        const double misfit = Fitter::spread(fitter.weigh(sigmas_s, most_wander), sigmas_s);
        const double variance = fitter.choose(10 * most_wander);
        const bool steady = misfit < 3 && quantile(sigmas_s, 0.25) < least_sway_s;
        if (steady && variance <= 2 * most_wander) {
            PairFit fit = fitter.finish(variance, false);
            if (could_be_a_crystal(fit, delays.front().a_s, delays.back().a_s)) return fit;
        }
    }

    // The sway's size and the curve depend on each other.
    double sway_s = 5 * least_sway_s;
    for (int round = 0; round < 3; ++round) {
        std::ranges::transform(delays, sigmas_s.begin(),
                               [&](const Delay& delay) { return with_sway(delay.sigma_s, sway_s); });
        const double spread = Fitter::spread(fitter.weigh(sigmas_s, most_wander_under_sway), sigmas_s);
        sway_s = std::max(least_sway_s, spread * with_sway(0, sway_s));
    }
    return fitter.finish(fitter.choose(most_wander_under_sway), true);
}

}  // namespace fieldloom::audio
