#pragma once

#include <array>
#include <functional>
#include <future>
#include <string_view>

#include "fieldloom/optics/schedule/risk_field.hpp"

namespace fieldloom::optics::schedule {

enum class Order { scanline, shuffled, tile, seeded, memory };
constexpr std::array<std::string_view, 5> order_names{"scanline", "shuffled", "tile", "seeded", "memory"};

constexpr std::string_view name_of(Order order) {
    return order_names[static_cast<std::size_t>(order)];
}
constexpr bool uses_probes(Order order) {
    return order == Order::seeded || order == Order::memory;
}

/// Traces these pixels into the canvas. A pixel's value must depend on nothing but the pixel.
using Paint = std::function<void(std::span<const std::uint32_t> pixels)>;

/// What a frame's probes found, and what they cost.
struct Seeding {
    std::vector<Seed> seeds;
    std::size_t rays = 0;
};

struct WalkSetup {
    Order order = Order::scanline;
    /// Of the rays that are left after the coarse pass. Below 100, the probes' rays count too.
    double budget_percent = 100;
    std::uint64_t seed = 0;
    std::uint32_t rays_a_pixel = 1;
    std::size_t batch_pixels = 1U << 18U;  ///< About the most that one call of Paint gets.
    bool keeps_order = false;

    /// How many pixels past the coarse pass the budget leaves.
    std::size_t pixels_allowed(const TileGrid& grid, std::size_t probe_rays) const;
};

/// How a frame was walked.
struct Walk {
    std::size_t traced = 0;    ///< Pixels, besides the coarse pass's.
    Pixels untraced;           ///< Those that the budget left for fill_preview().
    Pixels order;              ///< If kept: the traced ones, first to last.
    std::vector<float> risks;  ///< Of each tile, or empty in an order without probes.
    std::size_t seeded_tiles = 0;
    std::size_t tiles_raised_by_probes = 0;
    double painting_ms = 0;
    double scheduling_ms = 0;  ///< For which the painter stood idle, with any wait for probes.
};

/// Paints the coarse pass, and then the other pixels in the setup's order, each once, until the budget is spent.
/// Only the orders that use probes wait for `seeding`.
Walk walk(const Canvas& canvas, const WalkSetup& setup, const Paint& paint, const std::shared_future<Seeding>& seeding);

}  // namespace fieldloom::optics::schedule
