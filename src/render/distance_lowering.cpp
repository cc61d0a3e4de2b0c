#include <algorithm>
#include <glm/vec4.hpp>
#include <map>
#include <utility>

#include "fieldloom/evidence/validate.hpp"
#include "fieldloom/render/client_shaders.hpp"
#include "fieldloom/render/scene_kernel.hpp"

namespace fieldloom::render {
namespace {

struct BodyRows {
    glm::vec3 center;
    float radius;
    glm::vec4 rotation;
    glm::vec3 half_size;
    float blend;
    glm::vec3 color;
    float shape;
    std::array<float, 8> values;
    glm::vec4 to_previous;
    glm::vec4 field_halves;  ///< An id's bits might not survive as one float.
};

struct WorldConstants {
    glm::uvec2 texture_size;
    float time_s;
    std::uint32_t bodies;
    std::uint32_t layer;
    std::uint32_t backdrop_field;
};

BodyRows rows_of(const evidence::Claim& claim, const std::vector<BodyRows>& previous) {
    const evidence::DistanceSettings& settings = claim.distance;
    const std::uint32_t field = evidence::field_id(claim.id);
    const glm::vec4 halves(field >> 16U, field & 0xFFFFU, 0, 0);
    const auto before = std::ranges::find(previous, halves, &BodyRows::field_halves);
    return {claim.center,
            glm::length(claim.size) / 2 + settings.blend,
            claim.rotation,
            claim.size / 2.0F,
            settings.blend,
            claim.color,
            static_cast<float>(settings.shape),
            settings.values,
            {before != previous.end() ? before->center - claim.center : glm::vec3(0), 0},
            halves};
}

/// All that belongs to one shader file.
struct World {
    gpu::Buffer rows;
    double time_s = 0;
    std::vector<BodyRows> bodies;
    std::vector<BodyRows> previous_bodies;
};

class DistanceLowering final : public Lowering {
public:
    using enum gpu::Slot;

    DistanceLowering(gpu::Device& device, ClientShaderSetup setup)
        : device_(device),
          shaders_(device, std::move(setup), "distance_main.glsl",
                   {uniform_buffer, storage_image, storage_image, uniform_buffer, texel_buffer}) {
        white_ = device.create_buffer({4, gpu::Format::rgba8_unorm});
        device.fill(white_, ~0U);
    }

    Sampling sampling() const override { return Sampling::changing; }
    bool joins_claims() const override { return true; }

    void record(const Draw& draw) override {
        const gpu::Kernel kernel = shaders_.kernel_or_clear(draw);
        if (!kernel) return;
        std::erase_if(worlds_, [&](const auto& entry) { return !shaders_.knows(entry.first); });
        World& world = world_of(ClientShaders::path_of(draw));
        const Targets& targets = draw.view.targets();

        if (std::exchange(world.time_s, draw.frame.time_s) != draw.frame.time_s) world.previous_bodies = world.bodies;
        world.bodies.clear();
        for (const evidence::Packet& packet : draw.packets.first(std::min(draw.packets.size(), most_bodies_a_shader))) {
            world.bodies.push_back(rows_of(draw.frame.claims[packet.claim], world.previous_bodies));
        }
        device_.upload(world.rows, 0, std::as_bytes(std::span(world.bodies)));
        const Resident* texture = texture_of(draw);
        device_.barrier();
        device_.dispatch(
            kernel, draw.view.pixels(),
            {targets.constants, targets.candidates, targets.identities, world.rows, texture ? texture->texels : white_},
            WorldConstants{texture ? glm::uvec2(texture->extent.width, texture->extent.height) : glm::uvec2(1),
                           static_cast<float>(draw.frame.time_s), static_cast<std::uint32_t>(world.bodies.size()),
                           draw.layer, evidence::field_id(draw.claim.resource)});
    }

private:
    static const Resident* texture_of(const Draw& draw) {
        for (const evidence::Packet& packet : draw.packets) {
            const evidence::Key key = draw.frame.claims[packet.claim].distance.texture;
            if (key.empty()) continue;
            const auto found = std::ranges::find(draw.frame.resources, key, &evidence::Resource::key);
            const bool usable = found != draw.frame.resources.end() &&
                                found->kind == evidence::ResourceKind::texture2d &&
                                found->residency == evidence::Residency::gpu &&
                                found->valid.contains(draw.frame.time_s) && is_well_formed(*found);
            return usable ? &draw.residents.update(*found) : nullptr;
        }
        return nullptr;
    }

    World& world_of(std::string_view path) {
        if (const auto found = worlds_.find(path); found != worlds_.end()) return found->second;
        World& world = worlds_[std::string(path)];
        world.rows = device_.create_buffer({most_bodies_a_shader * sizeof(BodyRows)});
        return world;
    }

    gpu::Device& device_;
    ClientShaders shaders_;
    gpu::Buffer white_;
    std::map<std::string, World, std::less<>> worlds_;
};

}  // namespace

std::unique_ptr<Lowering> make_distance_lowering(gpu::Device& device, ClientShaderSetup setup) {
    return std::make_unique<DistanceLowering>(device, std::move(setup));
}

}  // namespace fieldloom::render
