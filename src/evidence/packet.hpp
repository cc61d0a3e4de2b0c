#pragma once

#include <cstdint>
#include <string_view>

#include "fieldloom/evidence/claim.hpp"

namespace fieldloom::evidence {

/// The buffers that a lowering fills to draw a rolling texture, in bytes. Each must fit the device.
struct Workspace {
    std::uint32_t a_sample = 0;
    std::uint32_t an_age_and_tile = 0;
};

/// What one lowering can draw. Among the offers that fit a claim, the earlier looks better.
struct Offer {
    std::string_view lowering;
    Encoding encoding = Encoding::tube;
    ResourceKind kind = ResourceKind::texture2d;
    FormatSet formats = Format::float32;
    std::uint32_t coarsest = 0;  ///< The most that a packet's `coarseness` may be.
    Workspace workspace;
    ShaderAccess access = ShaderAccess::read;
};

/// One claim and the way to draw it. The first three are positions in the frame's lists and among the offers.
struct Packet {
    std::uint32_t claim = 0;
    std::uint32_t resource = 0;
    std::uint32_t offer = 0;
    std::uint32_t coarseness = 0;  ///< How many times to halve the subdivisions, or the steps along a ray.
    /// Of a rolling texture: the lanes to draw, all of which exist, and the user's subdivisions or 0.
    std::uint32_t first_lane = 0;
    std::uint32_t lanes = 0;
    std::uint32_t subdivisions = 0;
};

}  // namespace fieldloom::evidence
