#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fieldloom/evidence/costs.hpp"

namespace fieldloom::evidence {

/// Shares a frame's time among claims, in time linear in their number and whatever their order. The dearest give
/// way first: all get the best way under one common price, and if the cheapest ways are still too much, the dearest
/// claims get none.
class Bargain {
public:
    using Way = ClaimCost::Way;

    void restart();
    /// Adds a claim that the `fitting` offers can draw, the best first, and that may take `most_ms` at most.
    void add(Key id, std::span<const std::uint32_t> fitting, std::span<const Offer> offers, const ClaimCost* cost,
             double most_ms);
    void settle(double available_ms);
    /// For the claims in the order of add(). Nothing means over budget.
    std::optional<Way> way_of(std::size_t claim) const;

private:
    /// A claim's ways, from the best looking to the cheapest. Each is cheaper than the one before.
    struct Ladder {
        std::size_t first = 0;
        std::size_t count = 0;
        std::uint64_t rank = 0;  ///< The lowest are drawn when not all can be.
    };

    const Way* best_way(const Ladder& ladder) const;
    double total_ms() const;

    std::vector<Way> ways_;
    std::vector<Ladder> ladders_;
    float price_ms_ = 0;
    std::uint64_t last_rank_ = 0;
};

}  // namespace fieldloom::evidence
