#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fieldloom/render/lowering.hpp"
#include "fieldloom/render/resolve.hpp"

namespace fieldloom::render {

/// Draws what a plan selected, and nothing else. It only records; the device's owner runs the commands.
class Renderer {
public:
    explicit Renderer(gpu::Device& device);

    /// Takes a lowering that needs more than a device, for the built-in offers of that name.
    void add(std::string_view name, std::unique_ptr<Lowering> lowering);

    /// What to plan with.
    std::span<const evidence::Offer> offers() const { return offers_; }

    evidence::Capacity capacity(const View& view) const;

    /// Call once for each frame, and then record() once for each view of it.
    void begin_frame(const evidence::Frame& frame) { residents_.begin_frame(frame); }
    void record(const evidence::Frame& frame, const evidence::Plan& plan, View& view);

private:
    /// The packets of one call of a lowering.
    struct Job {
        Stage stage;
        Lowering* lowering;
        std::span<const evidence::Packet> packets;
    };

    void list_offers();
    Lowering& lowering_of(const evidence::Packet& packet);
    void gather(const evidence::Frame& frame, const evidence::Plan& plan);
    Motion remember(const evidence::Frame& frame, const Job& job, View& view);
    void record_job(const evidence::Frame& frame, std::uint32_t number, View& view);

    gpu::Device& device_;
    Residents residents_;
    Resolve resolve_;
    ClaimBindings bindings_;
    std::map<std::string, std::unique_ptr<Lowering>, std::less<>> lowerings_;
    std::vector<evidence::Offer> offers_;
    std::vector<evidence::Packet> packets_;
    std::vector<Job> jobs_;
};

}  // namespace fieldloom::render
