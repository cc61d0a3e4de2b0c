#include "fieldloom/optics/schedule/live_prober.hpp"

#include <algorithm>
#include <utility>

namespace fieldloom::optics::schedule {
namespace {

/// Seeds are points in space, which serve views of any size. Probes are aimed on a screen as wide as any of them.
constexpr TileGrid wide_screen{1728, 720};

}  // namespace

std::optional<std::vector<LiveSeed>> LiveProber::poll(const std::shared_ptr<const World>& world, const Camera& camera) {
    std::optional<std::vector<LiveSeed>> seeds;
    if (running_.valid()) {
        if (running_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return seeds;
        seeds = running_.get();
    }
    const bool is_new_world = std::exchange(world_, world) != world;
    const bool has_moved = std::exchange(camera_, camera) != camera;
    const bool may_find_more = memory_.survey().rays > 0;
    if (is_new_world || has_moved || may_find_more) {
        running_ = std::async(std::launch::async, &LiveProber::probe, this, is_new_world);
    }
    return seeds;
}

std::vector<LiveSeed> LiveProber::probe(bool is_new_world) {
    if (is_new_world) memory_.set_world(world_, nullptr);
    memory_.observe({camera_, eye_of(camera_, spacetime_of(*world_)), wide_screen}, world_->stepping,
                    default_probe_budget(wide_screen));
    std::vector<LiveSeed> seeds;
    for (const SubjectObserver& observer : memory_.observers()) {
        for (const Probe& probe : observer.probes) {
            if (observer.is_stale() || probe.risk == 0) continue;
            seeds.push_back({observer.apparent_point(probe), usual_contrast * probe.risk * observer.confidence});
        }
    }
    std::ranges::stable_sort(seeds, std::greater(), &LiveSeed::risk);
    seeds.resize(std::min(seeds.size(), most_live_seeds));
    return seeds;
}

}  // namespace fieldloom::optics::schedule
