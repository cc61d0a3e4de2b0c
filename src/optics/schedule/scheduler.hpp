#pragma once

#include "fieldloom/optics/look/painter.hpp"
#include "fieldloom/optics/schedule/memory.hpp"

namespace fieldloom::optics::schedule {

struct Settings {
    Order order = Order::scanline;
    double budget_percent = 100;
    /// In rays a frame. Under a partial budget, probes never get more than a quarter of it.
    std::optional<std::size_t> probe_budget;
    bool keeps_order = false;
    /// A whole picture is then painted at once, and the walk worked out from it afterwards, with the same result.
    /// That is for a painter so quick that any order would hold it up.
    bool paints_ahead = false;
    std::size_t batch_pixels = WalkSetup().batch_pixels;
};

/// Draws frames of one world through a painter, in any order. It chooses which pixels come when, and nothing else:
/// the painter is told no more than their numbers. One thread at a time.
class Scheduler {
public:
    /// The painter is of that world, and outlives this.
    Scheduler(std::shared_ptr<const World> world, Painter& painter, const Settings& settings);

    /// Starts the probes of the next draw(), which otherwise run beside its coarse pass.
    void foresee(const Camera& camera, const Shot& shot, const TileGrid& grid);

    /// The shot's eye is the camera's, and its seed also orders rows and tiles. Pixels that the budget leaves untraced
    /// get a bilinear radiance, and no details.
    Walk draw(
        const Camera& camera, const Shot& shot, Picture& picture, const OnPainted& on_painted = [](double) {});

    const Settings& settings() const { return settings_; }
    /// Not between foresee() and draw(). It has no observers in an order without probes.
    Memory& memory() { return memory_; }

private:
    std::shared_ptr<const World> world_;
    Painter& painter_;
    Settings settings_;
    bool knows_world_ = false;
    Memory memory_;
    std::shared_future<Seeding> seeding_;  ///< Last, since its end waits for the thread that uses the rest.
};

}  // namespace fieldloom::optics::schedule
