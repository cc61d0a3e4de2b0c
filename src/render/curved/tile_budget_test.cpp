#include <gtest/gtest.h>

#include <set>

#include "fieldloom/optics/look/live.hpp"
#include "fieldloom/optics/look/look.hpp"
#include "fieldloom/render/curved/curved_lowering.hpp"
#include "fieldloom/render/validated_test.hpp"

namespace fieldloom::render {
namespace {

constexpr std::uint32_t side = 128;

/// A speck of a few pixels in the middle of each of 16 by 16 tiles. No coarse sample meets one, so a tile shows its
/// speck exactly if it has been traced.
class TileBudgetTest : public ValidatedTest {
protected:
    void SetUp() override {
        ValidatedTest::SetUp();
        optics::World world;
        optics::Look look{.sky = {.kind = optics::SkyKind::plain}};
        for (int tile = 0; tile < 256; ++tile) {
            const glm::vec3 point = speck_of(tile);
            world.objects.push_back({.center = {point.x, 0, point.y}, .radius = 1.5});
        }
        world.escape_radius = 2000;
        look.finishes.resize(world.objects.size());
        const optics::PackedWorld packed = pack(world, optics::Precision::f32);
        world_ = with_note(packed.words, note_for(packed));
        look_ = with_note(pack(look, world),
                          optics::LookNote{.spacetime = spacetime_of(world), .features = features_of(look)});
        seeds_[0] = {speck_of(77), 0.1F};
        seeds_[1] = {speck_of(200), 0.1F};
        state(optics::sky_claim_id, "look");
        state(optics::probes_claim_id, "seeds");
        declare("world", world_);
        declare("look", look_);
        declare("seeds", std::as_bytes(std::span(seeds_)));
        rig().renderer.add("curved-rays", make_curved_lowering(rig().device));
    }

    /// A unit is a pixel.
    static glm::vec3 speck_of(int tile) { return {tile % 16 * 8 - 59.5, 59.5 - (tile >> 4) * 8, 0}; }
    static evidence::Camera camera_at(float x) {
        return {.position = {x, 0, 1000}, .look_at = {x, 0, 0}, .fov_degrees = 2 * glm::degrees(std::atan(0.064F))};
    }

    std::set<int> traced_after_a_frame(View& view) {
        rig().draw(frame_, view);
        const std::vector<Candidate> candidates = rig().candidates(view);
        std::set<int> traced;
        for (int tile = 0; tile < 256; ++tile) {
            if (candidates[(tile / 16 * 8 + 4) * side + tile % 16 * 8 + 4].path_length < 1500) traced.insert(tile);
        }
        return traced;
    }

private:
    void state(evidence::Key id, evidence::Key texture) {
        frame_.claims.push_back({.id = id,
                                 .resource = "world",
                                 .encoding = evidence::Encoding::lensed,
                                 .distance = {.values = {1}, .texture = texture}});
    }
    void declare(evidence::Key key, std::span<const std::byte> payload) {
        frame_.resources.push_back({.key = key,
                                    .kind = evidence::ResourceKind::structured_buffer,
                                    .format = evidence::Format::words,
                                    .extent = {static_cast<std::uint32_t>(payload.size() / 16)},
                                    .payload = payload});
    }

    std::vector<std::byte> world_;
    std::vector<std::byte> look_;
    std::vector<optics::LiveSeed> seeds_{optics::most_live_seeds};
    evidence::Frame frame_;
};

TEST_F(TileBudgetTest, TracesSeedsFirstHoldsWhatItHasAndGrowsWithTheBudget) {
    View view(rig().device, {.width = side, .height = side, .camera = camera_at(0), .budget = {.frame_ms = 1e-6}});
    std::size_t expected = 0;
    for (const std::size_t more : {32, 16, 8, 4, 4}) EXPECT_EQ(traced_after_a_frame(view).size(), expected += more);

    view.set_camera(camera_at(0.01F));
    const std::set<int> after_a_move = traced_after_a_frame(view);
    EXPECT_EQ(after_a_move.size(), 4U);
    EXPECT_TRUE(after_a_move.contains(77) && after_a_move.contains(200));

    view.set_budget({.frame_ms = 1e6});
    for (std::size_t tiles = 8; tiles <= 256; tiles *= 2) {
        view.set_camera(camera_at(1e-4F * static_cast<float>(tiles)));
        EXPECT_EQ(traced_after_a_frame(view).size(), tiles);
    }
}

}  // namespace
}  // namespace fieldloom::render
