#include "fieldloom/optics/schedule/scheduler.hpp"

#include <tbb/global_control.h>

#include <chrono>
#include <utility>

#include "fieldloom/optics/schedule/preview.hpp"

namespace fieldloom::optics::schedule {

Scheduler::Scheduler(std::shared_ptr<const World> world, Painter& painter, const Settings& settings)
    : world_(std::move(world)), painter_(painter), settings_(settings) {}

void Scheduler::foresee(const Camera& camera, const Shot& shot, const TileGrid& grid) {
    if (!uses_probes(settings_.order) || seeding_.valid()) return;
    std::size_t rays = settings_.probe_budget.value_or(default_probe_budget(grid));
    if (settings_.budget_percent < 100) {
        const WalkSetup setup{.budget_percent = settings_.budget_percent};
        rays = std::min(rays, setup.pixels_allowed(grid, 0) * shot.samples / 4);
    }
    const auto observe = [this, camera, shot, grid, rays, tracer = painter_.cpu_tracer()] {
        if (!std::exchange(knows_world_, true)) memory_.set_world(world_, tracer);
        if (settings_.order == Order::seeded) memory_.forget();
        return memory_.observe({camera, shot.eye, grid}, shot.stepping, rays);
    };
    const bool has_threads = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism) > 1;
    seeding_ = std::async(has_threads ? std::launch::async : std::launch::deferred, observe);
}

Walk Scheduler::draw(const Camera& camera, const Shot& shot, Picture& picture, const OnPainted& on_painted) {
    const TileGrid grid{picture.width, picture.height};
    foresee(camera, shot, grid);
    const std::shared_future<Seeding> seeding = std::move(seeding_);
    const bool is_ahead = settings_.paints_ahead && settings_.budget_percent >= 100;
    const auto start = std::chrono::steady_clock::now();
    if (is_ahead) painter_.paint_all(shot, picture, on_painted);
    const std::chrono::duration<double, std::milli> ahead = std::chrono::steady_clock::now() - start;
    const auto paint = [&](std::span<const std::uint32_t> pixels) {
        if (is_ahead) return;
        painter_.paint(shot, pixels, picture);
        on_painted(static_cast<double>(pixels.size()));
    };
    const WalkSetup setup{.order = settings_.order,
                          .budget_percent = settings_.budget_percent,
                          .seed = shot.seed,
                          .rays_a_pixel = shot.samples,
                          .batch_pixels = settings_.batch_pixels,
                          .keeps_order = settings_.keeps_order};
    Walk walked = walk({grid, picture.radiance.data()}, setup, paint, seeding);
    walked.painting_ms += ahead.count();
    fill_preview(grid, walked.untraced, &picture.radiance[0].x);
    for (const std::uint32_t pixel : walked.untraced) {
        picture.unfinished[pixel] = 0;
        if (!picture.details.empty()) picture.details[pixel] = {.depth = NAN, .pixel_class = PixelClass::untraced};
    }
    return walked;
}

}  // namespace fieldloom::optics::schedule
