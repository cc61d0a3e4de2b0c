#include "fieldloom/evidence/bargain.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace fieldloom::evidence {
namespace {

// Against flicker, a claim moves to a better way only if that would fit at this much more than its cost,
constexpr double headroom = 1.3;
// and only after this many frames on the present one.
constexpr std::uint64_t patience = 30;

constexpr float unlimited_ms = std::numeric_limits<float>::infinity();

/// The greatest number up to `most` that passes, given that 0 does and that none passes above one that fails.
template <class Test>
std::uint64_t greatest_passing(std::uint64_t most, const Test& passes) {
    std::uint64_t least = 0;
    while (least < most) {
        const std::uint64_t middle = most - (most - least) / 2;
        if (passes(middle)) {
            least = middle;
        } else {
            most = middle - 1;
        }
    }
    return least;
}

/// A way that was never tried is taken to cost half the one before it, and twice the one after.
double expected_ms(std::span<const Bargain::Way> ways, std::size_t index, const ClaimCost& cost) {
    for (std::size_t apart = 0; apart < ways.size(); ++apart) {
        for (const std::size_t other : {index - apart, index + apart}) {
            if (other >= ways.size()) continue;
            const std::optional<double> ms = cost.measured_ms(ways[other].offer, ways[other].coarseness);
            if (ms) return std::ldexp(*ms, static_cast<int>(other) - static_cast<int>(index));
        }
    }
    return 0;
}

/// Prices the ways, and gives those that are not open in this frame an infinite price.
void price(std::span<Bargain::Way> ways, const ClaimCost& cost) {
    const auto present =
        static_cast<std::size_t>(std::ranges::find_if(ways,
                                                      [&](const Bargain::Way& way) {
                                                          return cost.is_drawn && way.offer == cost.last.offer &&
                                                                 way.coarseness == cost.last.coarseness;
                                                      }) -
                                 ways.begin());
    const bool is_drawn = present < ways.size();
    for (std::size_t index = 0; index < ways.size(); ++index) {
        const bool is_better = index < present;
        const bool is_open =
            !is_drawn || index == present || (is_better ? cost.recent.count() >= patience : cost.recent.is_settled());
        ways[index].ms = is_open ? expected_ms(ways, index, cost) * (is_better ? headroom : 1) : unlimited_ms;
    }
}

}  // namespace

void Bargain::restart() {
    ways_.clear();
    ladders_.clear();
}

void Bargain::add(Key id, std::span<const std::uint32_t> fitting, std::span<const Offer> offers, const ClaimCost* cost,
                  double most_ms) {
    const std::size_t first = ways_.size();
    for (const std::uint32_t offer : fitting) {
        for (std::uint32_t coarseness = 0; coarseness <= offers[offer].coarsest; ++coarseness) {
            ways_.push_back({offer, coarseness});
        }
    }
    if (cost != nullptr) price(std::span(ways_).subspan(first), *cost);

    std::size_t end = first;
    double cheapest_ms = unlimited_ms;
    for (std::size_t index = first; index < ways_.size(); ++index) {
        if (ways_[index].ms > most_ms || ways_[index].ms >= cheapest_ms) continue;
        cheapest_ms = ways_[index].ms;
        ways_[end++] = ways_[index];
    }
    ways_.resize(end);
    // Positive floats sort as their bits do.
    const std::uint64_t price_bits = std::bit_cast<std::uint32_t>(static_cast<float>(cheapest_ms));
    ladders_.push_back({first, end - first, price_bits << 32U | field_id(id)});
}

const Bargain::Way* Bargain::best_way(const Ladder& ladder) const {
    if (ladder.count == 0 || ladder.rank > last_rank_) return nullptr;
    std::size_t step = 0;
    while (step + 1 < ladder.count && ways_[ladder.first + step].ms > price_ms_) ++step;
    return &ways_[ladder.first + step];
}

double Bargain::total_ms() const {
    double total = 0;
    for (const Ladder& ladder : ladders_) {
        if (const Way* way = best_way(ladder)) total += way->ms;
    }
    return total;
}

void Bargain::settle(double available_ms) {
    const auto fits = [&](float price_ms, std::uint64_t last_rank) {
        price_ms_ = price_ms;
        last_rank_ = last_rank;
        return total_ms() <= std::max(available_ms, 0.0);
    };
    const auto as_price = [](std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); };
    if (fits(unlimited_ms, UINT64_MAX)) return;
    const std::uint64_t last_rank =
        fits(0, UINT64_MAX) ? UINT64_MAX : greatest_passing(UINT64_MAX, [&](auto rank) { return fits(0, rank); });
    price_ms_ = as_price(greatest_passing(std::bit_cast<std::uint32_t>(unlimited_ms),
                                          [&](auto bits) { return fits(as_price(bits), last_rank); }));
    last_rank_ = last_rank;
}

std::optional<Bargain::Way> Bargain::way_of(std::size_t claim) const {
    const Way* way = best_way(ladders_[claim]);
    return way != nullptr ? std::optional(*way) : std::nullopt;
}

}  // namespace fieldloom::evidence
