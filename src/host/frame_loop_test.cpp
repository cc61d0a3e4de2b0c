#include "fieldloom/host/frame_loop.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "fieldloom/core/allocations_test.hpp"
#include "fieldloom/host/text_image.hpp"

namespace fieldloom::host {
namespace {

/// Tubes that expire at 1 s, and a label for debugging.
class Expiring final : public Client {
public:
    void state(std::uint64_t frame_number, evidence::Frame& frame) override {
        frame.resources = {{.key = "ring",
                            .kind = evidence::ResourceKind::rolling_texture,
                            .extent = {4, 1, 8},
                            .valid = {0, 1},
                            .version = frame_number,
                            .payload = std::as_bytes(std::span(column_))},
                           text_.declare("text")};
        frame.claims = {{.id = "tubes", .resource = "ring", .tube = evidence::TubeSettings{.radius = 0.03}},
                        {.id = "note",
                         .resource = "text",
                         .encoding = evidence::Encoding::label,
                         .purpose = evidence::Purpose::debug}};
    }

private:
    std::vector<float> column_{0.2, 0.9, 0.4, 0.6};
    TextImage text_ = set_text("note", 14, 40);
};

TEST(FrameLoop, GivesEachViewItsOwnClaimsAndTheValidationLayerIsSilent) {
    std::string messages;
    std::vector<bool> program_lit;
    std::vector<bool> debug_lit;
    const auto note_light = [](std::vector<bool>& lit) {
        return [&lit](const render::Picture& picture) {
            lit.push_back(std::ranges::max(std::span(picture.luma, std::size_t{picture.stride} * picture.height)) > 17);
        };
    };
    {
        FrameLoop loop({.on_validation_message = [&](std::string_view message) { messages += message; }});
        loop.add_view({.width = 160, .height = 96, .camera = {{0, 0, 3}}, .glow = 1}, {note_light(program_lit)});
        loop.add_view({.width = 64, .height = 48, .filter = {static_cast<std::uint8_t>(evidence::Purpose::debug)}},
                      {note_light(debug_lit)});
        Expiring client;
        const Tally tally = loop.run(client, {.start_s = 0.25, .step_s = 0.25, .frames = 5});
        EXPECT_EQ(tally.frames, 5);
        EXPECT_EQ(tally.lowerings, (Tally::Counts{{"tubes", 3}, {"label", 5}}));
        EXPECT_EQ(tally.deferrals, (Tally::Counts{{"resource_expired", 2}}));
    }
    EXPECT_EQ(program_lit, (std::vector{true, true, true, false, false}));
    EXPECT_EQ(debug_lit, std::vector(5, true));
    EXPECT_EQ(messages, "");
}

/// One scrolling ring, as tubes and as a sheet.
class Scrolling final : public Client {
public:
    void state(std::uint64_t frame_number, evidence::Frame& frame) override {
        frame.resources.push_back({.key = "ring",
                                   .kind = evidence::ResourceKind::rolling_texture,
                                   .extent = {4, 1, 8},
                                   .version = frame_number,
                                   .payload = std::as_bytes(std::span(column_))});
        frame.claims.push_back({.id = "tubes", .resource = "ring"});
        frame.claims.push_back({.id = "sheet", .resource = "ring", .encoding = evidence::Encoding::mesh});
    }

private:
    std::vector<float> column_{0.2, 0.9, 0.4, 0.6};
};

TEST(FrameLoop, ASteadyFrameAllocatesNothingAndMeasuredTimesBindTheBudget) {
    FrameLoop loop;
    render::View& view = loop.add_view({.width = 64, .height = 48, .camera = {{0, 1, 2}}}, {});
    Scrolling client;
    Tally tally = loop.run(client, {.frames = 10});
    const std::size_t allocations_when_warm = allocations;
    const std::uint64_t uploaded_when_warm = loop.device().uploaded_bytes();
    for (int frame = 0; frame < 10; ++frame) loop.step(client, 1, tally);
    EXPECT_GT(allocations_when_warm, 0);
    EXPECT_EQ(allocations, allocations_when_warm);
    EXPECT_LT(loop.device().uploaded_bytes() - uploaded_when_warm, 10 * 1024);  // Constants, and one slot.
    EXPECT_EQ(loop.last_plan().counts.dispatched, 2);

    view.set_budget({.frame_ms = 1e-6});
    for (int frame = 0; frame < 10; ++frame) loop.step(client, 1, tally);
    EXPECT_GT(loop.last_plan().counts.truncated + tally.deferrals["over_budget"], 0);
}

int ink(std::string_view text) {
    const TextImage image = set_text(text, 20, 200);
    return std::accumulate(image.coverage.begin(), image.coverage.end(), 0) / 255;
}

TEST(TextImage, SetsAnyBytesAsPlainText) {
    EXPECT_EQ(ink(""), 0);
    EXPECT_GT(ink("<b>x</b>"), 3 * ink("x"));
    EXPECT_GT(ink("a\xff"), ink("a"));
    EXPECT_GE(ink("one\ntwo"), ink("onetwo"));
    // A letter with its accent, and the same as two code points.
    EXPECT_EQ(set_text("Zo\u00eb", 20, 200).coverage, set_text("Zoe\u0308", 20, 200).coverage);
}

TEST(TextImage, KeepsBothEndsOfALongName) {
    const std::string middle(200, 'm');
    const std::vector<std::uint8_t> first = set_text("a" + middle + "1", 20, 200).coverage;
    EXPECT_NE(first, set_text("b" + middle + "1", 20, 200).coverage);
    EXPECT_NE(first, set_text("a" + middle + "2", 20, 200).coverage);
}

}  // namespace
}  // namespace fieldloom::host
