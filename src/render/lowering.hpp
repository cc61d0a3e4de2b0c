#pragma once

#include <memory>
#include <span>

#include "fieldloom/evidence/plan.hpp"
#include "fieldloom/render/resident.hpp"
#include "fieldloom/render/view.hpp"

namespace fieldloom::render {

enum class Stage {
    scene,     ///< Writes candidates, which the resolve turns into light.
    backdrop,  ///< Shows in the finished picture as far as the scene lets light pass, in place of the background.
    overlay,   ///< Writes into the finished picture, and so gets no glow, tone map or history.
};

/// One packet of a plan, with all that it names.
struct Draw {
    const evidence::Claim& claim;
    const Resident& resource;
    const View& view;
    std::uint32_t layer = 0;  ///< In the scene stage, the layer of candidates of which it must write every pixel.
    const evidence::Frame& frame;
    Residents& residents;  ///< For any further resource that a claim names.
    /// The claim's packet, and those joined to it in the order of their claims' ids.
    std::span<const evidence::Packet> packets;
};

/// One way to draw one kind of claim.
class Lowering {
public:
    virtual ~Lowering() = default;

    virtual evidence::Offer offer() const = 0;
    virtual Stage stage() const = 0;
    /// Whether the claims that name one resource are drawn in one call, into one layer.
    virtual bool joins_claims() const { return false; }
    /// Records the commands. The renderer has put a barrier before them.
    virtual void record(const Draw& draw) = 0;
};

/// A rolling texture as glowing Catmull-Rom tubes. Lane N has the field id of the claim plus N.
std::unique_ptr<Lowering> make_tube_lowering(gpu::Device& device);
std::unique_ptr<Lowering> make_label_lowering(gpu::Device& device);
std::unique_ptr<Lowering> make_grid_lowering(gpu::Device& device);
/// Camera video is display-referred: it gets no jitter, history, glow or tone map.
std::unique_ptr<Lowering> make_camera_lowering(gpu::Device& device);

}  // namespace fieldloom::render
