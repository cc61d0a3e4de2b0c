#include "fieldloom/render/curved/tile_budget.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "fieldloom/optics/look/live.hpp"
#include "spirv/choose_tiles.h"
#include "spirv/fill_tiles.h"

namespace fieldloom::render {
namespace {

/// These are as the shaders declare them.
constexpr std::uint32_t tile_side = 8;
constexpr std::size_t ranks_header_words = 512;
enum class Step : std::uint32_t { keep_samples, plant, rank, find_cut, choose };

struct ChooseConstants {
    Step step;
    std::uint32_t layer;
    std::uint32_t quota;
    std::uint32_t begins_round;
};

struct FillConstants {
    std::uint32_t layer;
    std::uint32_t is_new;
    std::uint32_t shows_risk;
};

/// However slow the device, a still picture is whole after 64 frames.
constexpr double least_share = 1.0 / 64;
/// A short history keeps four fifths of itself a frame, so a thirtieth of a guess is left after these.
constexpr int frames_that_forget = 16;

}  // namespace

glm::uvec2 tiles_of(glm::uvec2 size) {
    return (size + tile_side - 1U) / tile_side;
}

TileBudget::TileBudget(gpu::Device& device) : device_(device), states_(device.create_buffer({4})) {}

void TileBudget::make_room(glm::uvec2 size) {
    if (std::exchange(size_, size) == size) return;
    using enum gpu::Slot;
    if (!choose_) {
        choose_ = device_.create_kernel({choose_tiles_spirv,
                                         {uniform_buffer, storage_image, storage_image, storage_image, texel_buffer,
                                          storage_buffer, storage_buffer}});
        fill_ = device_.create_kernel({fill_tiles_spirv,
                                       {uniform_buffer, storage_image, storage_image, storage_image, texel_buffer,
                                        texel_buffer, storage_image, storage_image, storage_image, storage_image}});
    }
    const glm::uvec2 tiles = tiles_of(size);
    states_ = device_.create_buffer({std::size_t{4} * tiles.x * tiles.y});
    ranks_ = device_.create_buffer({4 * (ranks_header_words + tiles.x * tiles.y)});
    samples_ = device_.create_image({tiles.x, tiles.y, gpu::Format::rgba32_uint, 2});
    held_ = device_.create_image({size.x, size.y, gpu::Format::rgba32_uint});
    held_fields_ = device_.create_image({size.x, size.y, gpu::Format::r32_uint});
    holds_tiles_ = false;
}

/// From the time of the last frame. Only one that began a round may raise the share, since later tiles are cheaper.
void TileBudget::set_share(const View& view, double tiles) {
    const Measurement& last = view.meter().last();
    const double spent_ms = std::accumulate(last.packet_ms.begin(), last.packet_ms.end(), last.overhead_ms);
    if (last_traced_ == 0 || spent_ms <= 0) return;
    const double room = view.setup().budget.frame_ms / spent_ms;
    if (room > 1 && !last_began_round_) return;
    share_ =
        std::clamp(std::min(share_, last_traced_ / tiles + least_share) * std::clamp(room, 0.5, 2.0), least_share, 1.0);
}

void TileBudget::record(const Frame& frame, const std::function<void(Traced, const gpu::Buffer&)>& trace) {
    const View& view = frame.draw.view;
    const glm::uvec2 grid = tiles_of(view.padded_size());
    const std::uint32_t tiles = grid.x * grid.y;
    const bool has_budget = std::isfinite(view.setup().budget.frame_ms);
    if (has_budget) set_share(view, tiles);
    const auto quota = has_budget ? static_cast<std::uint32_t>(std::ceil(share_ * tiles)) : tiles;
    frames_to_forget_ = std::max(frames_to_forget_ - 1, 0);
    if (quota == tiles && !frame.shows_risk) {
        last_traced_ = tiles;
        last_began_round_ = true;
        holds_tiles_ = false;
        return trace(Traced::all, states_);
    }

    make_room(view.padded_size());
    const Targets& targets = view.targets();
    const bool is_new = !std::exchange(holds_tiles_, true) || frame.is_new;
    last_began_round_ = is_new || pending_ == 0;
    if (last_began_round_) std::tie(pending_, is_first_round_) = std::pair(tiles, is_new);
    last_traced_ = std::min(quota, pending_);
    pending_ -= last_traced_;
    if (is_first_round_ && pending_ > 0) frames_to_forget_ = frames_that_forget;

    const gpu::Buffer& seeds = frame.seeds != nullptr ? *frame.seeds : states_;
    const auto run = [&](Step step, gpu::Grid size) {
        device_.barrier();
        device_.dispatch(choose_, size,
                         {targets.constants, targets.candidates, targets.identities, samples_, seeds, states_, ranks_},
                         ChooseConstants{step, frame.draw.layer, last_traced_, last_began_round_});
    };
    if (is_new) {
        trace(Traced::coarse_pass, states_);
        device_.barrier();
        device_.fill(states_, 0);
        run(Step::keep_samples, {grid.x, grid.y});
    }
    device_.barrier();
    device_.fill(ranks_, 0);
    if (frame.seeds != nullptr) run(Step::plant, {optics::most_live_seeds / 8, 8});
    run(Step::rank, {grid.x, grid.y});
    run(Step::find_cut, {1, 1});
    run(Step::choose, {grid.x, grid.y});
    trace(Traced::chosen_tiles, states_);
    device_.barrier();
    device_.dispatch(fill_, {size_.x, size_.y},
                     {targets.constants, targets.candidates, targets.identities, samples_, states_, ranks_, held_,
                      held_fields_, frame.previous_ends, frame.ends},
                     FillConstants{frame.draw.layer, is_new, frame.shows_risk});
}

}  // namespace fieldloom::render
