#pragma once

#include <memory>
#include <span>

#include "fieldloom/evidence/plan.hpp"
#include "fieldloom/render/resident.hpp"
#include "fieldloom/render/view.hpp"

namespace fieldloom::render {

/// In the order in which they are drawn.
enum class Stage {
    scene,     ///< Writes candidates, which the resolve turns into light.
    medium,    ///< Writes candidates too, and may read the lower layers to stop at what is opaque.
    backdrop,  ///< Shows in the finished picture as far as the scene lets light pass, in place of the background.
    overlay,   ///< Writes into the finished picture, and so gets no glow, tone map or history.
};

/// What a lowering's candidates are to the resolve.
enum class Sampling {
    steady,    ///< A point sample at the view's jitter, whose light changes only when the evidence does.
    changing,  ///< The same, but the light may change with time, so the history is short.
    filtered,  ///< The mean over the pixel, marked by as_filtered(). It needs no history.
};

/// What shaders/scene.glsl reads of the claim being drawn.
struct ClaimBindings {
    gpu::Buffer constants;
    gpu::Image ramp;
    gpu::Image picture;
    gpu::Buffer no_data;
};

/// One packet of a plan, with all that it names.
struct Draw {
    const evidence::Claim& claim;
    const Resident& resource;
    const View& view;
    std::uint32_t layer = 0;  ///< The layer of candidates, of which it must write every pixel.
    const evidence::Frame& frame;
    Residents& residents;  ///< For any further resource that a claim names.
    /// The claim's packet, and those joined to it in the order of their claims' ids.
    std::span<const evidence::Packet> packets;
    const ClaimBindings& bindings;  ///< Only for the stages that write candidates.
};

/// One way to draw claims.
class Lowering {
public:
    virtual ~Lowering() = default;

    virtual Stage stage(evidence::Encoding /*encoding*/) const { return Stage::scene; }
    virtual Sampling sampling() const { return Sampling::steady; }
    /// Whether the claims that name one resource are drawn in one call, into one layer.
    virtual bool joins_claims() const { return false; }
    /// Records the commands. The renderer has put a barrier before them.
    virtual void record(const Draw& draw) = 0;
};

/// These three draw a rolling texture, in which lane N has the field id of the claim plus N.
std::unique_ptr<Lowering> make_tube_lowering(gpu::Device& device);
std::unique_ptr<Lowering> make_generated_mesh_lowering(gpu::Device& device);
std::unique_ptr<Lowering> make_splat_lowering(gpu::Device& device);

std::unique_ptr<Lowering> make_imported_mesh_lowering(gpu::Device& device);
std::unique_ptr<Lowering> make_page_lowering(gpu::Device& device);
std::unique_ptr<Lowering> make_volume_lowering(gpu::Device& device);
std::unique_ptr<Lowering> make_bounds_lowering(gpu::Device& device);
std::unique_ptr<Lowering> make_label_lowering(gpu::Device& device);
std::unique_ptr<Lowering> make_grid_lowering(gpu::Device& device);
/// Camera video is display-referred: it gets no jitter, history, glow or tone map.
std::unique_ptr<Lowering> make_camera_lowering(gpu::Device& device);

}  // namespace fieldloom::render
