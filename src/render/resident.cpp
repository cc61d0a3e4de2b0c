#include "fieldloom/render/resident.hpp"

#include <algorithm>
#include <bit>

#include "spirv/convert_colors.h"

namespace fieldloom::render {
namespace {

using evidence::Resource;
using evidence::ResourceKind;

constexpr auto no_sample_word = std::bit_cast<std::uint32_t>(evidence::no_sample);
constexpr float white_texel = 1;

struct ConvertConstants {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t row_texels;
    evidence::Format format;
};

gpu::Format view_format(evidence::Format format) {
    if (format == evidence::Format::float32) return gpu::Format::r32_float;
    if (format == evidence::Format::words) return gpu::Format::rgba32_uint;
    const std::size_t bytes = evidence::view_texel_bytes(format);
    if (bytes == 1) return gpu::Format::r8_unorm;
    return bytes == 4 ? gpu::Format::rgba8_unorm : gpu::Format::rgba32_float;
}

bool is_shared(const Resource& resource) {
    return resource.residency == evidence::Residency::shared_gpu;
}

std::size_t whole_words(std::size_t bytes) {
    return (bytes + 3) / 4 * 4;
}

}  // namespace

Residents::Residents(gpu::Device& device)
    : device_(device),
      convert_(device.create_kernel({convert_colors_spirv, {gpu::Slot::texel_buffer, gpu::Slot::storage_image}})) {}

void Residents::begin_frame(const evidence::Frame& frame) {
    ++frame_number_;
    for (auto& [key, entry] : entries_) entry.declaration = nullptr;
    for (const Resource& resource : frame.resources) {
        auto found = entries_.find(resource.key);
        if (found == entries_.end()) found = entries_.emplace(resource.key, Entry{}).first;
        found->second.declaration = &resource;
    }
    std::erase_if(entries_, [](const auto& entry) { return entry.second.declaration == nullptr; });
}

void Residents::allocate(Entry& entry, const Resource& resource) {
    const std::size_t bytes = resource.packed_row_bytes() * resource.slice_rows() * resource.extent.depth;
    entry.resident = {.format = resource.format, .extent = resource.extent};
    entry.colors = nullptr;
    const gpu::Sharing sharing{gpu::SharedMemory{resource.handle.descriptor, resource.handle.allocation_bytes}};
    if (!is_shared(resource)) {
        entry.resident.texels = device_.create_buffer({whole_words(bytes), view_format(resource.format)});
    } else if (resource.handle.kind == evidence::NativeHandle::Kind::buffer_fd) {
        entry.resident.texels =
            device_.create_buffer({.bytes = whole_words(resource.slice_bytes() * resource.extent.depth),
                                   .texels = view_format(resource.format),
                                   .sharing = sharing});
    } else {
        const gpu::Format format =
            resource.format == evidence::Format::bgra8 ? gpu::Format::bgra8_srgb : gpu::Format::rgba8_srgb;
        entry.colors = device_.create_image({resource.extent.width, resource.extent.height, format, 0, sharing});
    }
    entry.kind = resource.kind;
    entry.handle = resource.handle;
}

void Residents::upload_slices(const Resident& resident, const Resource& resource, std::uint64_t gained) {
    std::span<const std::byte> payload = resource.payload;
    const std::size_t row = resource.packed_row_bytes();
    if (resource.row_bytes() != row) {
        packed_.clear();
        for (std::size_t at = 0; at < payload.size(); at += resource.row_bytes()) {
            packed_.insert(packed_.end(), &payload[at], &payload[at] + row);
        }
        payload = packed_;
    }
    if (resource.kind != ResourceKind::rolling_texture) return device_.upload(resident.texels, 0, payload);

    const std::size_t slice = row * resource.slice_rows();
    const std::size_t ages = resource.extent.depth;
    const std::size_t given = payload.size() / slice;
    const bool is_emptied = gained >= ages && given < ages;
    if (is_emptied) {
        device_.fill(resident.texels, no_sample_word);
        device_.barrier();
    }
    for (std::size_t age = 0; age < std::min<std::uint64_t>(gained, is_emptied ? given : ages); ++age) {
        const std::size_t offset = (resident.newest_slot() + ages - age) % ages * slice;
        if (age < given) {
            device_.upload(resident.texels, offset, payload.subspan((given - 1 - age) * slice, slice));
        } else {
            device_.fill(resident.texels, no_sample_word, offset, slice);
        }
    }
}

void Residents::upload_indices(Resident& resident, const Resource& resource) {
    // A triangle that names a vertex past the end collapses to a point.
    std::vector<std::uint32_t> indices(resource.indices.begin(), resource.indices.end());
    for (std::size_t first = 0; first < indices.size(); first += 3) {
        const auto triangle = std::span(indices).subspan(first, 3);
        if (std::ranges::max(triangle) >= resource.extent.width) std::ranges::fill(triangle, 0);
    }
    if (indices.size() != resident.index_count) resident.indices = device_.create_buffer({4 * indices.size()});
    resident.index_count = static_cast<std::uint32_t>(indices.size());
    device_.upload(resident.indices, 0, std::as_bytes(std::span(indices)));
}

const Resident& Residents::update(const Resource& resource) {
    Entry& entry = entries_.find(resource.key)->second;
    Resident& resident = entry.resident;
    if (entry.updated_in == frame_number_ || resource.kind == ResourceKind::shader) return resident;

    const bool is_new = entry.updated_in == 0 || entry.kind != resource.kind || entry.handle != resource.handle ||
                        resident.extent != resource.extent || resident.format != resource.format;
    if (is_new) allocate(entry, resource);
    // A version that goes back wraps round to a huge gain, which empties a ring.
    const std::uint64_t gained = is_new ? UINT64_MAX : resource.version - resident.version;
    const std::uint32_t ages = resource.kind == ResourceKind::rolling_texture ? resource.extent.depth : 1;
    if (gained >= ages) entry.revision = frame_number_;
    resident.version = resource.version;
    resident.bounds = resource.bounds;
    entry.updated_in = frame_number_;
    if (gained == 0) return resident;

    entry.are_colors_stale = resident.texels != nullptr;  // A shared image is its own colours.
    if (!is_shared(resource)) upload_slices(resident, resource, gained);
    if (resource.kind == ResourceKind::mesh) upload_indices(resident, resource);
    return resident;
}

void Residents::convert(Entry& entry, const Resource& resource) {
    const evidence::Extent size = resource.picture_size();
    if (!entry.colors) entry.colors = device_.create_image({size.width, size.height});
    const std::size_t row_bytes = is_shared(resource) ? resource.row_bytes() : resource.packed_row_bytes();
    const auto row_texels = static_cast<std::uint32_t>(row_bytes / evidence::view_texel_bytes(resource.format));
    device_.barrier();
    device_.dispatch(convert_, {size.width, size.height}, {entry.resident.texels, entry.colors},
                     ConvertConstants{size.width, size.height, row_texels, resource.format});
    entry.are_colors_stale = false;
}

const gpu::Image& Residents::colors(evidence::Key key) {
    if (key.empty()) {
        if (white_.colors) return white_.colors;
        const Resource white{.extent = {1}, .payload = std::as_bytes(std::span(&white_texel, 1))};
        allocate(white_, white);
        upload_slices(white_.resident, white, 1);
        convert(white_, white);
        return white_.colors;
    }
    Entry& entry = entries_.find(key)->second;
    update(*entry.declaration);
    if (entry.are_colors_stale) convert(entry, *entry.declaration);
    return entry.colors;
}

}  // namespace fieldloom::render
