#include <gtest/gtest.h>
#include <unistd.h>

#include <thread>

#include "fieldloom/audio/dsp/chain.hpp"
#include "fieldloom/audio/dsp/patch_slot.hpp"
#include "fieldloom/core/allocations_test.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::audio::dsp {
namespace {

namespace fs = std::filesystem;

class Patches : public testing::Test {
protected:
    Patches() { fs::create_directories(folder); }
    ~Patches() override { fs::remove_all(folder); }

    void save(PatchSlot& slot, const std::string& text, const char* name = "patch.dsp") const {
        core::replace_file(folder / name, text);
        slot.tend();
        slot.tend();
    }

    /// What a steady input has become after 0.1 s.
    float settled(PatchSlot& slot, float input = 0.2F) {
        const std::size_t before = allocations;
        for (int step = 0; step < 150; ++step) {
            Step samples;
            samples.fill(input);
            slot.process(samples);
            for (const float sample : samples) {
                largest_jump = std::max(largest_jump, std::abs(sample - std::exchange(last, sample)));
            }
            if (!is_sane(samples)) ADD_FAILURE() << "a blow-up got through";
        }
        EXPECT_EQ(allocations, before);
        return last;
    }

    fs::path folder = fs::path(testing::TempDir()) / ("patches " + std::to_string(getpid()));
    fs::path file = folder / "patch.dsp";
    float last = 0;
    float largest_jump = 0;
};

TEST_F(Patches, ChangeOverWithoutAClickAndKeepTheLastGoodOne) {
    core::replace_file(folder / "mine.lib", "gain = 0.5;");
    core::replace_file(file, "\xEF\xBB\xBFimport(\"mine.lib\");\r\nprocess = *(gain);\r\n");
    PatchSlot slot(file, 48'000);
    EXPECT_FLOAT_EQ(settled(slot), 0.1F);
    largest_jump = 0;
    save(slot, "gain = -2;", "mine.lib");
    EXPECT_FLOAT_EQ(settled(slot), -0.4F);
    for (const char* bad :
         {"process = *(;", "", "process = 1;", "process = _, _, _;", "process = sqrt;", "process = + ~ *(1.01);"}) {
        save(slot, bad);
        EXPECT_FLOAT_EQ(settled(slot), -0.4F) << bad;
    }
    fs::remove(file);
    save(slot, "gain = 1;", "mine.lib");
    EXPECT_FLOAT_EQ(settled(slot), -0.4F);
    save(slot, "process = *(1), *(3);");
    EXPECT_FLOAT_EQ(settled(slot), 0.4F);
    EXPECT_LT(largest_jump, 1e-3);
}

TEST_F(Patches, ThatBlowUpLaterGiveWayToTheOneBeforeAndThenToThePlainStem) {
    core::replace_file(file, "process(x) = sqrt(0.8 - x);");
    PatchSlot slot(file, 48'000);
    save(slot, "process(x) = sqrt(0.45 - x);");
    EXPECT_FLOAT_EQ(settled(slot, 0.2F), 0.5F);
    EXPECT_FLOAT_EQ(settled(slot, 0.55F), 0.5F);
    EXPECT_FLOAT_EQ(settled(slot, 0.9F), 0.9F);
    save(slot, "process = *(2);");
    EXPECT_FLOAT_EQ(settled(slot), 0.4F);
}

TEST_F(Patches, ThatAreBadAtTheStartAreRefusedWithTheirLine) {
    core::replace_file(file, "\n\nprocess = *(;");
    try {
        const PatchSlot slot(file, 48'000);
        FAIL();
    } catch (const core::BadInput& problem) {
        EXPECT_NE(std::string(problem.what()).find("patch.dsp:3:"), std::string::npos) << problem.what();
    }
}

TEST_F(Patches, AreWatchedByAChainWhoseAbsentSourceStaysSilent) {
    core::replace_file(file, "process = +(0.25);");
    Chain chain({.sources = {{.patch = file}}, .watch_patches = true});
    std::array<float, 512> samples{};
    const std::array<std::span<float>, 1> stems{samples};
    const auto output = [&](std::span<const float> input) {
        samples.fill(0);
        chain.process(samples.size(), std::array{StemInput{input}}, {.stems = stems});
        return samples.back();
    };
    EXPECT_EQ(output(samples), 0.25F);
    EXPECT_EQ(output({}), 0);
    core::replace_file(file, "process = +(0.5);");
    for (int tries = 0; tries < 6000 && output(samples) != 0.5F; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    EXPECT_EQ(output(samples), 0.5F);
}

}  // namespace
}  // namespace fieldloom::audio::dsp
