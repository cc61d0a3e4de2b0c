#include <glm/common.hpp>
#include <glm/geometric.hpp>

#include "fieldloom/scene/axes.hpp"
#include "fieldloom/scene/optics/reading.hpp"

namespace fieldloom::scene {
namespace {

constexpr evidence::Key world_key = "optics/world";
constexpr evidence::Key look_key = "optics/look";

std::unique_ptr<Source> make_words_source(evidence::Key key, std::vector<std::byte> payload) {
    const auto quads = static_cast<std::uint32_t>(payload.size() / texel_bytes(evidence::Format::words));
    return make_still_source({.key = key, .kind = evidence::ResourceKind::structured_buffer},
                             {evidence::Format::words, {quads}, std::move(payload)});
}

}  // namespace

optics::LookNote Optics::look_note() const {
    const optics::Camera camera = camera_at(path.time_at(0));
    const optics::Spacetime spacetime = spacetime_of(world);
    return {spacetime, camera.observer,
            camera.observer == optics::Observer::moving ? velocity_of(camera, spacetime) : glm::dvec3(0),
            glm::distance(camera.position, camera.look_at), features_of(look)};
}

std::unique_ptr<Source> make_world_source(evidence::Key key, const optics::World& world) {
    const optics::PackedWorld packed = pack(world, optics::Precision::f32);
    return make_words_source(key, optics::with_note(packed.words, note_for(packed)));
}

void add_curved_claims(const Optics& optics, Scene& scene) {
    const optics::World& world = optics.world;
    const auto add = [&](evidence::Key id, evidence::Encoding encoding, optics::Bounds bounds) {
        const glm::dvec3 size = bounds.high - bounds.low;
        evidence::Claim claim{.id = scene.keep(std::string(id)),
                              .resource = world_key,
                              .encoding = encoding,
                              .center = to_engine((bounds.low + bounds.high) / 2.0),
                              .size = size_to_engine(glm::max(size, 1e-6 * glm::length(size) + 1e-20)),
                              .distance = {.texture = look_key}};
        claim.distance.values[optics::scale_value] = 1;
        scene.add(claim);
    };
    for (const optics::Medium& medium : world.media) add(medium.id, evidence::Encoding::medium, bounds_of(medium));
    for (const optics::Portal& portal : world.portals) {
        add(portal.id, evidence::Encoding::medium,
            {glm::min(portal.a.center, portal.b.center) - portal.radius,
             glm::max(portal.a.center, portal.b.center) + portal.radius});
    }
    std::vector<std::uint32_t> fields;
    for (const optics::Object& object : world.objects) {
        add(object.id, evidence::Encoding::lensed, bounds_of(object, world.escape_radius));
        fields.push_back(evidence::field_id(object.id));
    }
    add(optics::sky_claim_id, evidence::Encoding::lensed,
        {glm::dvec3(-world.escape_radius), glm::dvec3(world.escape_radius)});
    scene.add(make_world_source(world_key, world));
    scene.add(make_words_source(look_key, optics::with_note(pack(optics.look, world, fields), optics.look_note())));
}

}  // namespace fieldloom::scene
