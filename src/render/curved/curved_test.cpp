#include <gtest/gtest.h>

#include "fieldloom/optics/look/light.hpp"
#include "fieldloom/optics/look/live.hpp"
#include "fieldloom/optics/tracer/cpu_tracer.hpp"
#include "fieldloom/render/curved/curved_lowering.hpp"
#include "fieldloom/render/test_rig.hpp"

namespace fieldloom::render {
namespace {

constexpr std::uint32_t side = 64;

evidence::Resource words_of(evidence::Key key, const std::vector<std::byte>& payload) {
    return resource_of(key, evidence::ResourceKind::structured_buffer, evidence::Format::words,
                       {static_cast<std::uint32_t>(payload.size() / 16)}, payload);
}

// The lens turns the wall's picture over, so in it the wall moves against what a camera matrix would say.
TEST(CurvedLowering, SaysWhereTheLastFrameSawTheSamePoint) {
    const optics::World world{
        .media = {{.id = "lens"}},
        .objects = {{.id = "wall", .shape = optics::Shape::plane, .center = {0, 3, 0}, .normal = {0, 1, 0}}}};
    const optics::Look look{.finishes = {{}}, .sky = {.kind = optics::SkyKind::plain}};
    const optics::PackedWorld packed = pack(world, optics::Precision::f32);
    const auto world_payload = with_note(packed.words, note_for(packed));
    const auto look_payload =
        with_note(pack(look, world, {evidence::field_id("wall")}),
                  optics::LookNote{.spacetime = spacetime_of(world), .features = features_of(look)});
    evidence::Frame frame{.resources = {words_of("world", world_payload), words_of("look", look_payload)}};
    frame.claims.push_back({.id = "wall",
                            .resource = "world",
                            .encoding = evidence::Encoding::lensed,
                            .distance = {.values = {1}, .texture = "look"}});
    frame.claims.push_back(frame.claims.front());
    frame.claims.back().id = "lens";
    frame.claims.back().encoding = evidence::Encoding::medium;

    TestRig rig;
    rig.renderer.add("curved-rays", make_curved_lowering(rig.device));
    View view(rig.device, {side, side, {.position = {0, 0, 4}}});
    const glm::vec2 jitter(0.3F, -0.2F);
    rig.draw(frame, view);
    view.set_camera({.position = {0.12F, 0.05F, 4}, .look_at = {0.03F, 0, 0}});
    view.set_jitter(jitter);
    rig.draw(frame, view);
    ASSERT_EQ(view.layers(), 1);
    const std::vector<Candidate> candidates = rig.candidates(view);

    const optics::Eye before = eye_of({.position = {0, -4, 0}}, spacetime_of(world));
    const optics::Eye now = eye_of({.position = {0.12, -4, 0.05}, .look_at = {0.03, 0, 0}}, spacetime_of(world));
    const optics::CpuTracer tracer(world, optics::Precision::f32);
    const auto end_of = [&](const optics::Eye& eye, glm::vec2 place) {
        return tracer.trace(std::array{camera_ray(eye, {side, side}, place).ray}, world.stepping).front();
    };
    int through_lens = 0;
    for (std::uint32_t y = 4; y < side - 4; y += 2) {
        for (std::uint32_t x = 4; x < side - 4; x += 2) {
            const glm::vec2 place = glm::vec2(x, y) + 0.5F + jitter;
            const float from_middle = glm::distance(place, glm::vec2(side) / 2.0F);
            if (from_middle > 14 && from_middle < 25) continue;  // The rim, where things come into view.
            const Candidate& candidate = candidates[y * side + x];
            const optics::RayEnd end = end_of(now, place);
            const glm::dvec3 was = end_of(before, place + candidate.to_previous).position;
            const double pixel_width = glm::distance(end_of(now, place + glm::vec2(1, 0)).position, end.position);
            EXPECT_LT(glm::distance(was, end.position), 0.1 * pixel_width) << x << ", " << y;
            EXPECT_NEAR(candidate.path_length, end.length, 1e-2);
            EXPECT_EQ(candidate.field, evidence::field_id("wall"));
            through_lens += end.media != 0;
        }
    }
    EXPECT_GT(through_lens, 100);
}

}  // namespace
}  // namespace fieldloom::render
