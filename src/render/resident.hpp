#pragma once

#include <map>
#include <string>

#include "fieldloom/evidence/frame.hpp"
#include "fieldloom/gpu/device.hpp"

namespace fieldloom::render {

/// A resource on the GPU. Age N of a rolling texture lies in slot N modulo its depth, and a slot that was never
/// written or was skipped holds evidence::no_sample.
struct Resident {
    gpu::Buffer texels;
    evidence::Format format = evidence::Format::float32;
    evidence::Extent extent;
    std::uint64_t version = 0;
    std::uint64_t versions_gained = 0;  ///< In this frame.
    std::uint64_t declared_in = 0;      ///< The number of the last frame that declared it,
    std::uint64_t updated_in = 0;       ///< and of the last that needed it.

    std::uint32_t newest_slot() const { return static_cast<std::uint32_t>(version % extent.depth); }
};

/// Keeps on the GPU the resources that plans use.
class Residents {
public:
    explicit Residents(gpu::Device& device) : device_(device) {}

    /// Drops whatever the frame no longer declares.
    void begin_frame(const evidence::Frame& frame);
    /// Records the upload of whatever is new in a resource that a plan has accepted.
    const Resident& update(const evidence::Resource& resource);

private:
    gpu::Device& device_;
    std::map<std::string, Resident, std::less<>> residents_;
    std::uint64_t frame_number_ = 0;
};

}  // namespace fieldloom::render
