#pragma once

#include <memory>
#include <span>
#include <vector>

#include "fieldloom/render/lowering.hpp"
#include "fieldloom/render/resolve.hpp"

namespace fieldloom::render {

/// Draws what a plan selected, and nothing else. It only records; the device's owner runs the commands.
class Renderer {
public:
    explicit Renderer(gpu::Device& device);

    void add(std::unique_ptr<Lowering> lowering);

    /// What to plan with.
    std::span<const evidence::Offer> offers() const { return offers_; }

    /// Call once for each frame, and then record() once for each view of it.
    void begin_frame(const evidence::Frame& frame) { residents_.begin_frame(frame); }
    void record(const evidence::Frame& frame, const evidence::Plan& plan, View& view);

private:
    void gather(const evidence::Frame& frame, const evidence::Plan& plan);
    void record_stage(Stage stage, const evidence::Frame& frame, const View& view);

    gpu::Device& device_;
    Residents residents_;
    Resolve resolve_;
    std::vector<std::unique_ptr<Lowering>> lowerings_;
    std::vector<evidence::Offer> offers_;
    std::vector<evidence::Packet> packets_;
    std::vector<std::span<const evidence::Packet>> draws_;
};

}  // namespace fieldloom::render
