#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fieldloom/evidence/costs.hpp"

namespace fieldloom::evidence {

/// Shares a frame's time among claims, in time linear in their number and whatever their order. Each gets its best
/// way under one common price, so the dearest give way first; if the cheapest ways are too much, the dearest claims
/// get none. Against flicker, a frame only sheds detail or only gains it, and it gains only with much time to spare.
class Bargain {
public:
    using Way = ClaimCost::Way;

    void restart();
    /// Adds a claim that the `fitting` offers can draw, the best first, and that may take `most_ms` at most.
    void add(Key id, std::span<const std::uint32_t> fitting, std::span<const Offer> offers, const ClaimCost* cost,
             double most_ms);
    void settle(double frame_ms, double overhead_ms);
    /// For the claims in the order of add(). Nothing means over budget.
    std::optional<Way> way_of(std::size_t claim) const;

private:
    /// A claim's stretch of `ways_`, from the best looking down.
    struct Ladder {
        std::size_t first = 0;
        std::size_t count = 0;
        std::size_t present = 0;  ///< `count` if it is not being drawn.
        bool may_rise = false;
        bool may_fall = false;
        double most_ms = 0;
        std::uint64_t rank = 0;  ///< The lowest are drawn when not all can be.
    };

    void keep_open_ways(Ladder& ladder, bool is_shedding);
    const Way* best_way(const Ladder& ladder) const;
    double total_ms() const;

    std::vector<Way> ways_;
    std::vector<Ladder> ladders_;
    double present_ms_ = 0;
    float price_ms_ = 0;
    std::uint64_t last_rank_ = 0;
};

}  // namespace fieldloom::evidence
