#include "fieldloom/render/scene_kernel.hpp"

#include <algorithm>
#include <glm/gtc/quaternion.hpp>

namespace fieldloom::render {
namespace {

struct ClaimConstants {
    glm::mat4 to_world;
    glm::mat4 from_world;
    glm::mat4 to_previous;
    glm::vec3 color;
    float opacity;
    evidence::Extent extent;
    std::uint32_t field;
    glm::vec3 size;
    std::uint32_t layer;
    float roughness;
    float metallic;
    float emission;
    float optical_depth;
    float low;
    float high;
    std::uint32_t has_ramp;
    std::uint32_t draw;
    glm::vec3 scroll;
};

bool has_own_units(const evidence::Resource& resource) {
    return resource.kind == evidence::ResourceKind::mesh || resource.kind == evidence::ResourceKind::structured_buffer;
}

/// Along an axis on which all is flat, it is as large as along the longest.
glm::vec3 size_of(const evidence::Bounds& bounds) {
    const glm::vec3 size = bounds.high - bounds.low;
    const float longest = std::max({size.x, size.y, size.z});
    if (longest <= 0) return glm::vec3(1);
    return glm::mix(size, glm::vec3(longest), glm::lessThan(size, glm::vec3(1e-6F * longest)));
}

}  // namespace

glm::mat4 box_to_world(const evidence::Claim& claim) {
    const glm::quat turn(claim.rotation.w, glm::vec3(claim.rotation));
    return glm::scale(glm::translate(glm::mat4(1), claim.center) * glm::mat4_cast(turn), claim.size);
}

glm::mat4 own_to_world(const evidence::Claim& claim, const evidence::Resource& resource) {
    if (!has_own_units(resource)) return box_to_world(claim);
    const evidence::Bounds& bounds = resource.bounds;
    return glm::translate(glm::scale(box_to_world(claim), 1.0F / size_of(bounds)), -(bounds.low + bounds.high) / 2.0F);
}

ClaimBindings make_claim_bindings(gpu::Device& device) {
    ClaimBindings bindings{.constants = device.create_buffer({sizeof(ClaimConstants)}),
                           .no_data = device.create_buffer({sizeof(float), gpu::Format::r32_float})};
    device.fill(bindings.no_data, 0);
    return bindings;
}

void upload_claim(gpu::Device& device, const Draw& draw, const Motion& motion, std::uint32_t draw_number) {
    const evidence::Claim& claim = draw.claim;
    const evidence::Material& material = claim.material;
    const evidence::Resource& resource = draw.frame.resources[draw.packets.front().resource];
    const glm::mat4 to_world = own_to_world(claim, resource);
    // Meshes and splats hold no values, so their ramp goes by height.
    const bool by_height = has_own_units(resource);
    const ClaimConstants constants{to_world,
                                   glm::inverse(to_world),
                                   motion.to_previous,
                                   claim.color,
                                   material.opacity,
                                   resource.extent,
                                   evidence::field_id(claim.id),
                                   claim.size,
                                   draw.layer,
                                   material.roughness,
                                   material.metallic,
                                   material.emission,
                                   claim.field.optical_depth,
                                   by_height ? resource.bounds.low.y : claim.field.low,
                                   by_height ? resource.bounds.low.y + size_of(resource.bounds).y : claim.field.high,
                                   !material.ramp.empty(),
                                   draw_number,
                                   motion.scroll};
    device.upload(draw.bindings.constants, 0, std::as_bytes(std::span(&constants, 1)));
}

std::vector<gpu::Slot> scene_slots(std::initializer_list<gpu::Slot> own) {
    using enum gpu::Slot;
    std::vector slots{uniform_buffer, uniform_buffer, storage_image, storage_image, texel_buffer,
                      sampled_image,  sampled_image,  texel_buffer,  storage_buffer};
    slots.insert(slots.end(), own);
    return slots;
}

}  // namespace fieldloom::render
