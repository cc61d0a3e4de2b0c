#include "fieldloom/optics/schedule/orders.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>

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

/// Gathers pixels into batches, and paints them while the budget lasts.
class Walker {
public:
    Walker(const Canvas& canvas, const WalkSetup& setup, const Paint& paint)
        : canvas_(canvas), setup_(setup), paint_(paint), allowed_(setup.pixels_allowed(canvas.grid, 0)) {}

    Walk run(const std::shared_future<Seeding>& seeding) {
        const Clock::time_point start = Clock::now();
        const TileGrid& grid = canvas_.grid;
        timed_paint(grid.coarse_pixels());
        batch_.reserve(std::min(setup_.batch_pixels + grid.width + tile_side * tile_side, grid.pixels()));
        if (setup_.order == Order::scanline) {
            for (std::uint32_t y = 0; y < grid.height; ++y) add_row(y);
        } else if (setup_.order == Order::shuffled) {
            for (const std::uint32_t y : shuffled(grid.height, setup_.seed)) add_row(y);
        } else if (setup_.order == Order::tile) {
            for (std::uint32_t tile = 0; tile < grid.tiles(); ++tile) add_tile(tile);
        } else {
            walk_by_risk(seeding);
        }
        flush();
        walk_.painting_ms = std::chrono::duration<double, std::milli>(painting_).count();
        walk_.scheduling_ms =
            std::chrono::duration<double, std::milli>(Clock::now() - start - painting_ - keeping_).count();
        return std::move(walk_);
    }

private:
    void walk_by_risk(const std::shared_future<Seeding>& seeding) {
        RiskField field(canvas_, setup_.seed);
        const std::size_t first_wave = std::max(smallest_wave, canvas_.grid.tiles() / first_wave_divisor);
        bool planted = false;
        for (int wave = 1;; ++wave) {
            if (!planted &&
                (setup_.waits_for_probes || seeding.wait_for(Clock::duration()) == std::future_status::ready)) {
                field.plant(seeding.get().seeds);
                allowed_ = setup_.pixels_allowed(canvas_.grid, seeding.get().rays);
                planted = true;
            }
            const bool is_last = wave == most_waves || walk_.seeded_tiles > canvas_.grid.tiles() / learning_divisor;
            const auto tiles = field.take_seeded(is_last ? SIZE_MAX : std::max(first_wave, walk_.seeded_tiles / 4));
            walk_.seeded_tiles += tiles.size();
            add_wave(tiles);
            if (tiles.empty() || is_last) break;
            flush();
            if (walk_.untraced.empty()) field.learn(tiles);
        }
        add_wave(field.take_rest());
        walk_.risks = field.risks();
        walk_.tiles_raised_by_probes = field.raised_by_probes();
    }

    /// If all of a wave will be traced, and nobody asks in what order, then the order of memory is the quickest.
    void add_wave(const std::vector<std::uint32_t>& tiles) {
        if (setup_.keeps_order || setup_.budget_percent < 100) {
            for (const std::uint32_t tile : tiles) add_tile(tile);
            return;
        }
        std::vector<std::uint64_t> words(canvas_.grid.tiles() / 64 + 1);
        for (const std::uint32_t tile : tiles) words[tile / 64] |= std::uint64_t{1} << tile % 64;
        for (std::uint32_t at = 0; at < words.size(); ++at) {
            for (std::uint64_t word = words[at]; word != 0; word &= word - 1)
                add_tile(64 * at + std::countr_zero(word));
        }
    }

    void add_row(std::uint32_t y) {
        canvas_.grid.append_row(y, batch_);
        if (batch_.size() >= setup_.batch_pixels) flush();
    }

    void add_tile(std::uint32_t tile) {
        canvas_.grid.append_tile(tile, batch_);
        if (batch_.size() >= setup_.batch_pixels) flush();
    }

    void flush() {
        const auto affordable = std::span(batch_).first(std::min(batch_.size(), allowed_ - walk_.traced));
        if (!affordable.empty()) timed_paint(affordable);
        walk_.traced += affordable.size();
        if (setup_.keeps_order) keep(affordable);
        walk_.untraced.insert(walk_.untraced.end(), batch_.begin() + std::ssize(affordable), batch_.end());
        batch_.clear();
    }

    /// For a report, whose time is not the scheduler's.
    void keep(std::span<const std::uint32_t> pixels) {
        const Clock::time_point start = Clock::now();
        walk_.order.reserve(canvas_.grid.pixels());
        walk_.order.insert(walk_.order.end(), pixels.begin(), pixels.end());
        keeping_ += Clock::now() - start;
    }

    void timed_paint(std::span<const std::uint32_t> pixels) {
        const Clock::time_point start = Clock::now();
        paint_(pixels);
        painting_ += Clock::now() - start;
    }

    const Canvas& canvas_;
    const WalkSetup& setup_;
    const Paint& paint_;
    std::size_t allowed_;
    Pixels batch_;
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
