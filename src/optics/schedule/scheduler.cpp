#include "fieldloom/optics/schedule/scheduler.hpp"

#include <utility>

#include "fieldloom/optics/schedule/preview.hpp"

namespace fieldloom::optics::schedule {

Scheduler::Scheduler(std::shared_ptr<const World> world, Painter& painter, const Settings& settings)
    : world_(std::move(world)), painter_(painter), settings_(settings) {}

Memory& Scheduler::memory() {
    if (seeding_.valid()) seeding_.get();
    return memory_;
}

std::shared_future<Seeding> Scheduler::start_probes(const Sight& sight, const Shot& shot, bool waits) {
    if (seeding_.valid() && seeding_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout) {
        return seeding_;  // The last frame's still run, and are as good a guess as any.
    }
    std::size_t rays = settings_.probe_budget.value_or(default_probe_budget(sight.grid));
    if (settings_.budget_percent < 100) {
        const WalkSetup setup{.budget_percent = settings_.budget_percent};
        rays = std::min(rays, setup.pixels_allowed(sight.grid, 0) * shot.samples / 4);
    }
    const auto observe = [this, sight, stepping = shot.stepping, rays, tracer = painter_.cpu_tracer()] {
        if (!std::exchange(knows_world_, true)) memory_.set_world(world_, tracer);
        if (settings_.order == Order::seeded) memory_.forget();
        return memory_.observe(sight, stepping, rays);
    };
    seeding_ = std::async(waits ? std::launch::deferred : std::launch::async, observe);
    return seeding_;
}

Walk Scheduler::draw(const Camera& camera, const Shot& shot, Picture& picture,
                     const std::function<void(std::size_t)>& on_painted) {
    const TileGrid grid{picture.width, picture.height};
    const WalkSetup setup{.order = settings_.order,
                          .budget_percent = settings_.budget_percent,
                          .seed = shot.seed,
                          .rays_a_pixel = shot.samples,
                          .batch_pixels = settings_.batch_pixels,
                          .waits_for_probes = settings_.waits_for_probes || settings_.budget_percent < 100,
                          .keeps_order = settings_.keeps_order};
    std::shared_future<Seeding> seeding;
    if (uses_probes(setup.order)) seeding = start_probes({camera, shot.eye, grid}, shot, setup.waits_for_probes);
    const auto paint = [&](std::span<const std::uint32_t> pixels) {
        painter_.paint(shot, pixels, picture);
        if (on_painted) on_painted(pixels.size());
    };
    Walk walked = walk({grid, picture.radiance.data()}, setup, paint, seeding);
    fill_preview(grid, walked.untraced, &picture.radiance[0].x);
    for (const std::uint32_t pixel : walked.untraced) {
        picture.unfinished[pixel] = 0;
        if (!picture.details.empty()) picture.details[pixel] = {.depth = NAN, .pixel_class = PixelClass::untraced};
    }
    return walked;
}

}  // namespace fieldloom::optics::schedule
