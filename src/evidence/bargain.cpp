#include "fieldloom/evidence/bargain.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace fieldloom::evidence {
namespace {

// The shares of the budget that a frame may fill when it sheds detail, and when it gains some.
constexpr double shedding_share = 0.9;
constexpr double gaining_share = 0.75;
constexpr std::uint64_t frames_before_gaining = 30;

constexpr float unlimited_ms = std::numeric_limits<float>::infinity();

/// The greatest number up to `most` that passes, or else 0, given that none passes above one that fails.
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

}  // namespace

void Bargain::restart() {
    ways_.clear();
    ladders_.clear();
    present_ms_ = 0;
}

void Bargain::add(Key id, std::span<const std::uint32_t> fitting, std::span<const Offer> offers, const ClaimCost* cost,
                  double most_ms) {
    const std::size_t first = ways_.size();
    for (const std::uint32_t offer : fitting) {
        for (std::uint32_t coarseness = 0; coarseness <= offers[offer].coarsest; ++coarseness) {
            ways_.push_back({offer, coarseness});
        }
    }
    const std::span<Way> ways = std::span(ways_).subspan(first);
    Ladder ladder{.first = first, .count = ways.size(), .most_ms = most_ms, .rank = field_id(id)};
    if (cost != nullptr) {
        for (std::size_t step = 0; step < ways.size(); ++step) {
            ways[step].ms = expected_ms(ways, step, *cost);
            if (ways[step].offer == cost->last.offer && ways[step].coarseness == cost->last.coarseness)
                ladder.present = step;
        }
        if (!cost->is_drawn) ladder.present = ladder.count;
        ladder.may_rise = !cost->is_drawn || cost->recent.count() >= frames_before_gaining;
        ladder.may_fall = cost->recent.is_settled();
    }
    if (ladder.present < ladder.count) present_ms_ += ways[ladder.present].ms;
    ladders_.push_back(ladder);
}

/// Afterwards each way is cheaper than the one before.
void Bargain::keep_open_ways(Ladder& ladder, bool is_shedding) {
    const std::span<Way> ways = std::span(ways_).subspan(ladder.first, ladder.count);
    const bool is_drawn = ladder.present < ways.size();
    const bool is_too_dear = is_drawn && ladder.may_fall && ways[ladder.present].ms > ladder.most_ms;
    const bool may_fall = is_too_dear || (is_shedding && ladder.may_fall);
    double cheapest_ms = unlimited_ms;
    ladder.count = 0;
    for (std::size_t step = 0; step < ways.size(); ++step) {
        const double ms = ways[step].ms;
        bool is_open = !is_too_dear;
        if (step < ladder.present) is_open = !is_shedding && ladder.may_rise && ms <= gaining_share * ladder.most_ms;
        if (step > ladder.present) is_open = may_fall && ms <= ladder.most_ms;
        if (!is_open || ms >= cheapest_ms) continue;
        cheapest_ms = ms;
        ways[ladder.count++] = ways[step];
    }
    // Positive floats sort as their bits do.
    const std::uint64_t price_bits = std::bit_cast<std::uint32_t>(static_cast<float>(cheapest_ms));
    const bool must_stay = is_drawn && !(is_shedding && ladder.may_fall);
    ladder.rank = must_stay ? 0 : price_bits << 32U | ladder.rank;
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

void Bargain::settle(double frame_ms, double overhead_ms) {
    const bool is_shedding = present_ms_ + overhead_ms > frame_ms;
    for (Ladder& ladder : ladders_) keep_open_ways(ladder, is_shedding);
    const double available_ms = frame_ms * (is_shedding ? shedding_share : gaining_share) - overhead_ms;
    const auto fits = [&](float price_ms, std::uint64_t last_rank) {
        price_ms_ = price_ms;
        last_rank_ = last_rank;
        return total_ms() <= available_ms;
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
