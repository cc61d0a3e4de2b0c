#include "fieldloom/audio/sync/clock_solver.hpp"

#include <Eigen/SparseCholesky>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace fieldloom::audio {
namespace {

/// Crystals are good to about this. It matters only for clips of a few seconds.
constexpr double rate_sigma = 1e-4;
/// It matters only where no path was heard on both sides of a step.
constexpr double step_sigma_s = 5e-3;
/// Clocks follow the temperature, so a bend lasts. That carries the curve over pauses and a little past its ends.
constexpr double bend_persistence = 0.92;
constexpr int knots_past_each_end = 3;

struct KnotPosition {
    std::size_t knot;
    double toward_next;
};

KnotPosition locate(const ClockCurve& curve, double time_s) {
    const double at = (time_s - curve.first_s) / curve.knot_s;
    const double knot = std::clamp(std::floor(at), 0.0, static_cast<double>(curve.knots_s.size() - 2));
    return {static_cast<std::size_t>(knot), at - knot};
}

/// One weighted equation: the terms add up to `value`.
struct Row {
    static constexpr std::size_t most_terms = 7;
    std::array<int, most_terms> unknowns{};
    std::array<double, most_terms> factors{};
    std::size_t terms = 0;
    double value = 0;
    double sigma = 1;

    /// A negative unknown is one pinned at 0.
    void add(int unknown, double factor) {
        if (unknown < 0) return;
        unknowns[terms] = unknown;
        factors[terms++] = factor;
    }

    double misfit(const Eigen::VectorXd& x) const {
        double rest = value;
        for (std::size_t i = 0; i < terms; ++i) rest -= factors[i] * x[unknowns[i]];
        return rest;
    }
};

/// Where one clock's values lie among the unknowns.
struct Layout {
    bool fixed = false;
    int first_knot = 0;
    int first_segment = 0;

    int knot(std::size_t i) const { return fixed || i == 0 ? -1 : first_knot + static_cast<int>(i) - 1; }
    int segment(std::size_t i) const { return i == 0 ? -1 : first_segment + static_cast<int>(i) - 1; }
};

std::vector<ClockCurve> blank_curves(std::span<const ClockModel> models, std::span<const Tie> ties) {
    constexpr double never = std::numeric_limits<double>::infinity();
    std::vector<std::pair<double, double>> spans(models.size(), {never, -never});
    for (const Tie& tie : ties) {
        for (const Sighting& seen : {tie.a, tie.b}) {
            auto& [first_s, last_s] = spans[seen.clock];
            first_s = std::min(first_s, seen.time_s);
            last_s = std::max(last_s, seen.time_s);
        }
    }
    std::vector<ClockCurve> curves(models.size());
    for (std::size_t i = 0; i < models.size(); ++i) {
        curves[i].segment_offsets_s.resize(models[i].steps_s.size() + 1);
        const double length_s = spans[i].second - spans[i].first;
        if (models[i].fixed || length_s < 1) continue;
        const bool bends = models[i].wander.variance > 0;
        const double pieces = bends ? std::ceil(length_s / models[i].wander.knot_s) : 1;
        const int beyond = bends ? knots_past_each_end : 0;
        curves[i].knot_s = length_s / pieces;
        curves[i].first_s = spans[i].first - beyond * curves[i].knot_s;
        curves[i].knots_s.resize(static_cast<std::size_t>(pieces) + 1 + 2 * beyond);
    }
    return curves;
}

void add_priors(const ClockModel& model, const ClockCurve& curve, const Layout& layout, std::vector<Row>& rows) {
    for (std::size_t i = 0; i < model.steps_s.size(); ++i) {
        Row& row = rows.emplace_back(Row{.value = model.steps_s[i], .sigma = step_sigma_s});
        row.add(layout.segment(i + 1), 1);
        row.add(layout.segment(i), -1);
    }
    if (model.fixed) return;
    rows.emplace_back(Row{.sigma = rate_sigma * curve.knot_s}).add(layout.knot(1), 1);
    for (std::size_t i = 2; i < curve.knots_s.size(); ++i) {
        // Each bend, less the part of the last bend that persists.
        const double kept = i > 2 ? bend_persistence : 0;
        const double sigma_s = std::sqrt(model.wander.variance * std::pow(curve.knot_s, 3) * (1 - kept * kept));
        Row& row = rows.emplace_back(Row{.sigma = sigma_s});
        if (i > 2) row.add(layout.knot(i - 3), -kept);
        row.add(layout.knot(i - 2), 1 + 2 * kept);
        row.add(layout.knot(i - 1), -2 - kept);
        row.add(layout.knot(i), 1);
    }
}

Eigen::SparseMatrix<double> normal_matrix(const std::vector<Row>& rows, int size) {
    std::vector<Eigen::Triplet<double>> entries;
    std::size_t block = 0;
    for (std::size_t r = 0; r < rows.size(); ++r) {
        const Row& row = rows[r];
        // Neighbouring ties mostly touch the same unknowns, and can share their entries.
        const bool shares = r > 0 && row.terms == rows[r - 1].terms && row.unknowns == rows[r - 1].unknowns;
        if (!shares) block = entries.size();
        const double weight = 1 / (row.sigma * row.sigma);
        for (std::size_t i = 0, at = block; i < row.terms; ++i) {
            for (std::size_t j = 0; j <= i; ++j, ++at) {
                const auto [low, high] = std::minmax(row.unknowns[i], row.unknowns[j]);
                const double value = weight * row.factors[i] * row.factors[j];
                if (shares) {
                    entries[at] = {high, low, entries[at].value() + value};
                } else {
                    entries.emplace_back(high, low, value);
                }
            }
        }
    }
    Eigen::SparseMatrix<double> matrix(size, size);
    matrix.setFromTriplets(entries.begin(), entries.end());
    return matrix;
}

using Factors = Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>;

// Times of hours are wanted to nanoseconds, which the normal equations cannot give in one go.
Eigen::VectorXd solve(const std::vector<Row>& rows, const Factors& factors) {
    Eigen::VectorXd x = Eigen::VectorXd::Zero(factors.rows());
    for (int round = 0; round < 3; ++round) {
        Eigen::VectorXd pull = Eigen::VectorXd::Zero(factors.rows());
        for (const Row& row : rows) {
            const double weighted = row.misfit(x) / (row.sigma * row.sigma);
            for (std::size_t i = 0; i < row.terms; ++i) pull[row.unknowns[i]] += weighted * row.factors[i];
        }
        x += factors.solve(pull);
    }
    return x;
}

double sigma_of(int unknown, const Factors& factors) {
    const Eigen::VectorXd covariance = factors.solve(Eigen::VectorXd::Unit(factors.rows(), unknown));
    return std::sqrt(covariance[unknown]);
}

}  // namespace

double ClockCurve::correction_s(double time_s, std::size_t segment) const {
    const auto [knot, toward_next] = locate(*this, time_s);
    return segment_offsets_s[segment] + knots_s[knot] + toward_next * (knots_s[knot + 1] - knots_s[knot]);
}

ClockSolution solve_clocks(std::span<const ClockModel> models, std::span<const Tie> ties) {
    ClockSolution solution{blank_curves(models, ties)};
    int size = 0;
    for (const Tie& tie : ties) size = std::max(size, static_cast<int>(tie.constant) + 1);
    solution.constants_s.resize(size);
    std::vector<Layout> layouts;
    for (std::size_t i = 0; i < models.size(); ++i) {
        const int knots = models[i].fixed ? 0 : static_cast<int>(solution.curves[i].knots_s.size()) - 1;
        layouts.push_back({models[i].fixed, size, size + knots});
        size += knots + static_cast<int>(models[i].steps_s.size());
    }

    std::vector<Row> rows;
    rows.reserve(ties.size() + size + models.size());
    std::vector<bool> used(solution.constants_s.size());
    for (const Tie& tie : ties) {
        Row& row = rows.emplace_back(Row{.value = tie.b.time_s - tie.a.time_s, .sigma = tie.sigma_s});
        row.add(static_cast<int>(tie.constant), 1);
        used[tie.constant] = true;
        for (const auto& [seen, sign] : {std::pair{tie.a, 1.0}, std::pair{tie.b, -1.0}}) {
            const auto [knot, toward_next] = locate(solution.curves[seen.clock], seen.time_s);
            row.add(layouts[seen.clock].knot(knot), sign * (1 - toward_next));
            row.add(layouts[seen.clock].knot(knot + 1), sign * toward_next);
            row.add(layouts[seen.clock].segment(seen.segment), sign);
        }
    }
    for (std::size_t i = 0; i < used.size(); ++i) {
        if (!used[i]) rows.emplace_back().add(static_cast<int>(i), 1);
    }
    for (std::size_t i = 0; i < models.size(); ++i) add_priors(models[i], solution.curves[i], layouts[i], rows);

    const Factors factors(normal_matrix(rows, size));
    const Eigen::VectorXd x = solve(rows, factors);

    solution.log_evidence = -factors.vectorD().array().log().sum() / 2;
    for (std::size_t r = 0; r < rows.size(); ++r) {
        const double misfit = rows[r].misfit(x);
        solution.log_evidence -=
            std::pow(misfit / rows[r].sigma, 2) / 2 + (r < ties.size() ? 0 : std::log(rows[r].sigma));
        if (r < ties.size()) solution.residuals_s.push_back(misfit);
    }
    std::copy_n(x.data(), solution.constants_s.size(), solution.constants_s.begin());
    for (std::size_t i = 0; i < models.size(); ++i) {
        ClockCurve& curve = solution.curves[i];
        for (std::size_t k = 1; k < curve.segment_offsets_s.size(); ++k)
            curve.segment_offsets_s[k] = x[layouts[i].segment(k)];
        if (models[i].fixed) continue;
        for (std::size_t k = 1; k < curve.knots_s.size(); ++k) curve.knots_s[k] = x[layouts[i].knot(k)];
        curve.sigma_s = sigma_of(layouts[i].knot(curve.knots_s.size() - 1), factors) / 2;
    }
    return solution;
}

std::vector<Offset> solve_offsets(std::size_t count, std::span<const Difference> differences, std::size_t origin) {
    const int size = static_cast<int>(count);
    const auto unknown = [origin](std::size_t clock) { return clock == origin ? -1 : static_cast<int>(clock); };
    std::vector<Row> rows;
    std::vector<bool> measured(count);
    for (const Difference& difference : differences) {
        Row& row = rows.emplace_back(Row{.value = difference.value_s, .sigma = difference.sigma_s});
        row.add(unknown(difference.a), 1);
        row.add(unknown(difference.b), -1);
        measured[difference.a] = measured[difference.b] = true;
    }
    for (int i = 0; i < size; ++i) {
        if (!measured[i] || unknown(i) < 0) rows.emplace_back(Row{.sigma = 1e-12}).add(i, 1);
    }
    constexpr int rounds = 20;
    for (int round = 0;; ++round) {
        const Factors factors(normal_matrix(rows, size));
        const Eigen::VectorXd x = solve(rows, factors);
        for (std::size_t i = 0; i < differences.size(); ++i) {
            rows[i].sigma = std::hypot(differences[i].sigma_s, rows[i].misfit(x) / 2);
        }
        if (round < rounds) continue;
        std::vector<Offset> offsets(count);
        for (int i = 0; i < size; ++i) offsets[i] = {x[i], sigma_of(i, factors)};
        return offsets;
    }
}

}  // namespace fieldloom::audio
