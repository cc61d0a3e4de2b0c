#pragma once

#include <map>
#include <string>
#include <vector>

#include "fieldloom/evidence/plan.hpp"
#include "fieldloom/gpu/device.hpp"

namespace fieldloom::render {

/// A resource on the GPU. Age N of a rolling texture lies in slot N modulo its depth, and a slot that was never
/// written or was skipped holds evidence::no_sample. Any float may be NaN or infinite.
struct Resident {
    /// Packed rows, for Slot::texel_buffer or storage_buffer. Vertices and splats read as texels of four floats.
    gpu::Buffer texels;
    gpu::Buffer indices;  ///< Of a mesh, as r32_uint. Each names a vertex that exists.
    std::uint32_t index_count = 0;
    evidence::Format format = evidence::Format::float32;
    evidence::Extent extent;
    evidence::Bounds bounds;
    std::uint64_t version = 0;

    std::uint32_t newest_slot() const { return static_cast<std::uint32_t>(version % extent.depth); }
};

/// Keeps on the GPU the resources that plans use. What it hands out lasts for the frame, and needs a barrier before
/// it is read.
class Residents {
public:
    explicit Residents(gpu::Device& device);

    /// Drops whatever the frame no longer declares. The frame must last until it is recorded.
    void begin_frame(const evidence::Frame& frame);
    /// Records the upload of whatever is new in a resource that a plan has accepted.
    const Resident& update(const evidence::Resource& resource);
    /// The picture that a planned claim names as its image, ramp or texture, for Slot::sampled_image: linear light
    /// with straight alpha, and all finite. The empty key gives one white texel.
    const gpu::Image& colors(evidence::Key key);
    /// Of a resource that update() or colors() has seen in this frame: a number that changes whenever all of it is new.
    std::uint64_t revision(evidence::Key key) const { return entries_.find(key)->second.revision; }

private:
    struct Entry {
        Resident resident;
        evidence::ResourceKind kind = evidence::ResourceKind::texture2d;
        evidence::NativeHandle handle;
        gpu::Image colors;
        bool are_colors_stale = true;
        const evidence::Resource* declaration = nullptr;
        std::uint64_t updated_in = 0;
        std::uint64_t revision = 0;
    };

    void allocate(Entry& entry, const evidence::Resource& resource);
    void upload_slices(const Resident& resident, const evidence::Resource& resource, std::uint64_t gained);
    void upload_indices(Resident& resident, const evidence::Resource& resource);
    void convert(Entry& entry, const evidence::Resource& resource);

    gpu::Device& device_;
    gpu::Kernel convert_;
    std::map<std::string, Entry, std::less<>> entries_;
    Entry white_;
    std::vector<std::byte> packed_;
    std::uint64_t frame_number_ = 0;
};

}  // namespace fieldloom::render
