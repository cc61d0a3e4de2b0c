#include "fieldloom/optics/schedule/orders.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <optional>

namespace fieldloom::optics::schedule {
namespace {

using Clock = std::chrono::steady_clock;

/// Seeded tiles go in waves, and the field learns from each. The first is this share of the tiles, and later ones a
/// quarter of those before them. Waves never depend on the budget, the threads or the ranks.
constexpr std::size_t first_wave_divisor = 128;
constexpr std::size_t smallest_wave = 16;
constexpr int most_waves = 40;
/// Past this share of the tiles, error is everywhere and there is little to learn.
constexpr std::size_t learning_divisor = 3;

/// Turns rows or tiles into batches of pixels, and paints them while the budget lasts.
class Walker {
public:
    Walker(const Canvas& canvas, const WalkSetup& setup, const Paint& paint)
        : canvas_(canvas), setup_(setup), paint_(paint), allowed_(setup.pixels_allowed(canvas.grid, 0)) {}

    Walk run(const std::shared_future<Seeding>& seeding) {
        const Clock::time_point start = Clock::now();
        const TileGrid& grid = canvas_.grid;
        std::optional<RiskField> field;
        paint_beside(grid.coarse_pixels(), [&] {
            if (uses_probes(setup_.order)) field.emplace(canvas_, setup_.seed);
            // Memory is slow at its first touch.
            for (Pixels* batch : {&batch_, &next_batch_})
                batch->assign(std::min(setup_.batch_pixels, grid.pixels()), 0);
        });
        if (setup_.budget_percent < 100) walk_.untraced.reserve(grid.pixels());
        if (field) {
            walk_by_risk(*field, seeding);
        } else if (setup_.order == Order::shuffled) {
            follow(shuffled(grid.height, setup_.seed));
        } else {
            std::vector<std::uint32_t> parts(goes_by_rows() ? grid.height : grid.tiles());
            std::iota(parts.begin(), parts.end(), 0);
            follow(parts);
        }
        walk_.painting_ms = std::chrono::duration<double, std::milli>(painting_).count();
        walk_.scheduling_ms =
            std::chrono::duration<double, std::milli>(Clock::now() - start - painting_ - keeping_).count();
        return std::move(walk_);
    }

private:
    void walk_by_risk(RiskField& field, const std::shared_future<Seeding>& seeding) {
        field.survey();
        field.plant(seeding.get().seeds);
        allowed_ = setup_.pixels_allowed(canvas_.grid, seeding.get().rays);
        const std::size_t first_wave = std::max(smallest_wave, canvas_.grid.tiles() / first_wave_divisor);
        for (int wave = 1;; ++wave) {
            const bool is_last = wave == most_waves || walk_.seeded_tiles > canvas_.grid.tiles() / learning_divisor;
            const auto tiles = field.take_seeded(is_last ? SIZE_MAX : std::max(first_wave, walk_.seeded_tiles / 4));
            walk_.seeded_tiles += tiles.size();
            follow(tiles);
            if (tiles.empty() || is_last) break;
            if (walk_.untraced.empty()) field.learn(tiles);
        }
        follow(field.take_rest());
        walk_.risks = field.risks();
        walk_.tiles_raised_by_probes = field.raised_by_probes();
    }

    bool goes_by_rows() const { return setup_.order == Order::scanline || setup_.order == Order::shuffled; }

    void append(std::span<const std::uint32_t> parts, Pixels& pixels) const {
        goes_by_rows() ? canvas_.grid.append_rows(parts, pixels) : canvas_.grid.append_tiles(parts, pixels);
    }

    void follow(std::span<const std::uint32_t> parts) {
        const std::size_t part_pixels = goes_by_rows() ? canvas_.grid.width : tile_side * tile_side;
        const std::size_t parts_a_batch = std::max<std::size_t>(setup_.batch_pixels / part_pixels, 1);
        const auto list_next = [&](Pixels& batch) {
            const std::size_t count = walk_.traced < allowed_ ? std::min(parts_a_batch, parts.size()) : 0;
            batch.clear();
            append(parts.first(count), batch);
            parts = parts.subspan(count);
        };
        for (list_next(batch_); !batch_.empty() || (!parts.empty() && walk_.traced < allowed_);
             batch_.swap(next_batch_)) {
            const auto affordable = std::span(batch_).first(std::min(batch_.size(), allowed_ - walk_.traced));
            paint_beside(affordable, [&] { list_next(next_batch_); });
            walk_.traced += affordable.size();
            if (setup_.keeps_order) keep(affordable);
            walk_.untraced.insert(walk_.untraced.end(), batch_.begin() + std::ssize(affordable), batch_.end());
        }
        append(parts, walk_.untraced);
    }

    /// For a report, whose time is not the scheduler's.
    void keep(std::span<const std::uint32_t> pixels) {
        const Clock::time_point start = Clock::now();
        walk_.order.reserve(canvas_.grid.pixels());
        walk_.order.insert(walk_.order.end(), pixels.begin(), pixels.end());
        keeping_ += Clock::now() - start;
    }

    /// The other work takes one thread from the painter for a moment, and does not stop them all.
    void paint_beside(std::span<const std::uint32_t> pixels, const std::function<void()>& other_work) {
        tbb::parallel_invoke(other_work, [&] {
            const Clock::time_point start = Clock::now();
            if (!pixels.empty()) paint_(pixels);
            painting_ += Clock::now() - start;
        });
    }

    const Canvas& canvas_;
    const WalkSetup& setup_;
    const Paint& paint_;
    std::size_t allowed_;
    Pixels batch_;
    Pixels next_batch_;
    Clock::duration painting_{};
    Clock::duration keeping_{};
    Walk walk_;
};

}  // namespace

std::size_t WalkSetup::pixels_allowed(const TileGrid& grid, std::size_t probe_rays) const {
    const std::size_t remaining = grid.pixels() - grid.tiles();
    if (budget_percent >= 100) return remaining;
    const double rays = budget_percent / 100 * static_cast<double>(remaining * rays_a_pixel);
    return static_cast<std::size_t>(std::max(0.0, std::round(rays) - static_cast<double>(probe_rays)) / rays_a_pixel);
}

Walk walk(const Canvas& canvas, const WalkSetup& setup, const Paint& paint,
          const std::shared_future<Seeding>& seeding) {
    return Walker(canvas, setup, paint).run(seeding);
}

}  // namespace fieldloom::optics::schedule
