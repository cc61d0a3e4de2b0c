#include "fieldloom/render/resident.hpp"

#include <bit>

namespace fieldloom::render {
namespace {

constexpr auto no_sample_word = std::bit_cast<std::uint32_t>(evidence::no_sample);

gpu::Format texel_format(evidence::Format format) {
    if (format == evidence::Format::rgba8) return gpu::Format::rgba8_unorm;
    return format == evidence::Format::float32 ? gpu::Format::r32_float : gpu::Format::r8_unorm;
}

}  // namespace

void Residents::begin_frame(const evidence::Frame& frame) {
    ++frame_number_;
    for (const evidence::Resource& resource : frame.resources) {
        const auto found = residents_.find(resource.key);
        if (found != residents_.end()) found->second.declared_in = frame_number_;
    }
    std::erase_if(residents_, [&](const auto& entry) { return entry.second.declared_in != frame_number_; });
}

const Resident& Residents::update(const evidence::Resource& resource) {
    auto found = residents_.find(resource.key);
    if (found == residents_.end()) found = residents_.emplace(resource.key, Resident{}).first;
    Resident& resident = found->second;
    if (resident.updated_in == frame_number_) return resident;
    if (resource.kind == evidence::ResourceKind::shader) return resident = {.declared_in = frame_number_};

    const std::size_t slice = resource.slice_bytes();
    const std::uint32_t ages = resource.extent.depth;
    const bool is_new = !resident.texels || resident.extent != resource.extent || resident.format != resource.format;
    if (is_new) {
        resident = {.texels = device_.create_buffer({(slice * ages + 3) / 4 * 4, texel_format(resource.format)}),
                    .format = resource.format,
                    .extent = resource.extent};
    }
    // A version that goes back wraps round to a huge gain, which empties the ring.
    const std::uint64_t gained = is_new ? ages : resource.version - resident.version;
    if (gained >= ages && ages > 1) {
        device_.fill(resident.texels, no_sample_word);
        device_.barrier();
    } else if (ages > 1) {
        for (std::uint64_t skipped = 1; skipped < gained; ++skipped) {
            device_.fill(resident.texels, no_sample_word, (resident.version + skipped) % ages * slice, slice);
        }
    }
    resident.version = resource.version;
    resident.versions_gained = gained < ages ? gained : 0;
    resident.declared_in = resident.updated_in = frame_number_;
    if (gained > 0) device_.upload(resident.texels, resident.newest_slot() * slice, resource.payload);
    return resident;
}

}  // namespace fieldloom::render
