#include "fieldloom/optics/schedule/live_prober.hpp"

namespace fieldloom::optics::schedule {

std::optional<std::vector<Seed>> LiveProber::poll(const std::shared_ptr<const World>& world, const Sight& sight) {
    std::optional<std::vector<Seed>> seeds;
    if (running_.valid()) {
        if (running_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return seeds;
        Seeding seeding = running_.get();
        is_settled_ = seeding.rays == 0;
        if (sight_.grid == sight.grid) seeds = std::move(seeding.seeds);
    }
    const bool is_new_world = std::exchange(world_, world) != world;
    if (is_settled_ && !is_new_world && sight_.eye == sight.eye && sight_.grid == sight.grid) return seeds;
    sight_ = sight;
    running_ = std::async(std::launch::async, [this, is_new_world] {
        if (is_new_world) memory_.set_world(world_, nullptr);
        return memory_.observe(sight_, world_->stepping, default_probe_budget(sight_.grid));
    });
    return seeds;
}

}  // namespace fieldloom::optics::schedule
