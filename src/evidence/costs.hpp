#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "fieldloom/evidence/frame.hpp"
#include "fieldloom/evidence/packet.hpp"

namespace fieldloom::evidence {

struct Plan;

/// The median of the last few times, so that a slow frame or two changes nothing.
class RecentTime {
public:
    void add(double ms);
    double ms() const { return median_ms_; }
    std::uint64_t count() const { return count_; }
    bool is_settled() const { return count_ >= samples_.size(); }

private:
    std::array<double, 5> samples_{};
    std::uint64_t count_ = 0;
    double median_ms_ = 0;
};

/// What one claim has cost in one view.
struct ClaimCost {
    struct Way {
        std::uint32_t offer = 0;
        std::uint32_t coarseness = 0;
        double ms = 0;
    };

    /// Every way that was measured, scaled by how the claim's cost has moved since.
    std::vector<Way> ways;
    Way last;              ///< Its `ms` is unused.
    RecentTime recent;     ///< Since `last` began.
    bool is_drawn = true;  ///< False while it is over budget.
    std::uint64_t stated_in = 0;

    std::optional<double> measured_ms(std::uint32_t offer, std::uint32_t coarseness) const;
};

/// The planner's memory of one view, which its caller keeps. It allocates only for a new claim or way to draw it.
class Costs {
public:
    /// Notes a drawn frame: the time of each of the plan's packets, in its order, and of all else together.
    void note(const Frame& frame, const Plan& plan, std::span<const double> packet_ms, double overhead_ms);

    double overhead_ms() const { return overhead_.ms(); }
    /// Null for a claim that was neither drawn nor over budget in the last frame.
    const ClaimCost* find(Key claim_id) const;

private:
    std::unordered_map<std::size_t, ClaimCost> claims_;
    RecentTime overhead_;
    std::uint64_t frames_ = 0;
};

}  // namespace fieldloom::evidence
