#pragma once

#include <span>
#include <vector>

#include "fieldloom/evidence/packet.hpp"
#include "fieldloom/gpu/device.hpp"

namespace fieldloom::render {

/// What one frame of one view took on the GPU.
struct Measurement {
    std::vector<double> packet_ms;  ///< In the plan's order. Packets that are drawn together share their time.
    double resolve_ms = 0;
    double overhead_ms = 0;  ///< All but the packets: the resolve, the glow and the tone map.
    /// Segments, triangles and splats that were left out, because a number of theirs is missing or not finite.
    std::uint64_t invalid_primitives = 0;
};

/// Times a view's passes and counts what they leave out. The figures arrive with the frame, so nothing waits for them.
class Meter {
public:
    explicit Meter(gpu::Device& device);

    /// These record. Each of the others ends a pass that began with the call before it.
    void begin_frame(std::size_t draws);
    void end_draw(std::span<const evidence::Packet> packets);
    void end_resolve();
    void end_post();
    void end_frame();

    /// A word for each draw, which its kernels add to.
    const gpu::Buffer& invalid_counts() const { return counts_; }

    /// Of the frame that the device last ran.
    const Measurement& read();
    /// What read() last gave.
    const Measurement& last() const { return measurement_; }

private:
    struct Pass {
        std::uint32_t first_mark = 0;
        std::uint32_t last_mark = 0;
    };
    struct Share {
        std::uint32_t claim = 0;
        Pass pass;
        std::size_t among = 1;
    };

    Pass end_pass();
    double ms_of(Pass pass) const { return 1000 * device_.seconds_between(pass.first_mark, pass.last_mark); }

    gpu::Device& device_;
    gpu::Buffer counts_;
    gpu::Buffer host_counts_;
    std::size_t room_ = 0;
    std::uint32_t last_mark_ = 0;
    std::vector<Share> shares_;
    Pass resolve_;
    Pass post_;
    Measurement measurement_;
};

}  // namespace fieldloom::render
