#pragma once

#include <functional>

#include "fieldloom/render/lowering.hpp"

namespace fieldloom::render {

/// Which pixels one dispatch of curved.comp traces, as tiles.glsl numbers it.
enum class Traced : std::uint32_t { all, coarse_pass, chosen_tiles };

/// The columns and rows of tiles that cover so many pixels.
glm::uvec2 tiles_of(glm::uvec2 size);

/// Keeps one view's curved rays to its frame budget. A frame that cannot trace every tile traces the coarse pass and
/// the riskiest tiles, and shows the others bilinear. While nothing moves, later frames hold what is traced and go on
/// down the order, round after round. The GPU ranks and chooses, so nothing is read back and nothing waits.
class TileBudget {
public:
    explicit TileBudget(gpu::Device& device);

    struct Frame {
        const Draw& draw;
        bool is_new = false;  ///< The camera or the scene has changed, so that no traced tile holds.
        bool shows_risk = false;
        const gpu::Buffer* seeds = nullptr;  ///< Texels of optics::LiveSeed, if there are any.
        const gpu::Image& previous_ends;
        const gpu::Image& ends;
    };
    /// Records the frame. `trace` gets each tile's state as a buffer of texels.
    void record(const Frame& frame, const std::function<void(Traced, const gpu::Buffer&)>& trace);

    /// Whether the history may still hold a bilinear guess, and so must be kept short.
    bool has_guessed() const { return frames_to_forget_ > 0; }

private:
    void make_room(glm::uvec2 size);
    void set_share(const View& view, double tiles);

    gpu::Device& device_;
    gpu::Kernel choose_;
    gpu::Kernel fill_;
    glm::uvec2 size_{0};
    gpu::Buffer states_;
    gpu::Buffer ranks_;
    gpu::Image samples_;
    gpu::Image held_;
    gpu::Image held_fields_;
    double share_ = 0.125;  ///< Of the tiles, that a frame can afford.
    std::uint32_t last_traced_ = 0;
    bool last_began_round_ = false;
    std::uint32_t pending_ = 0;  ///< In this round.
    bool holds_tiles_ = false;
    bool is_first_round_ = false;
    int frames_to_forget_ = 0;
};

}  // namespace fieldloom::render
