#pragma once

#include <gtest/gtest.h>

#include <utility>

#include "fieldloom/render/test_rig.hpp"

namespace fieldloom::render {

/// Runs under the validation layer, which must stay silent. All share one rig, since lavapipe compiles shaders slowly.
class ValidatedTest : public testing::Test {
protected:
    static TestRig& rig() { return *shared->rig; }

    void SetUp() override { rig().renderer.begin_frame({}); }
    void TearDown() override { EXPECT_EQ(std::exchange(shared->messages, ""), ""); }

private:
    struct Shared : testing::Environment {
        void SetUp() override {
            rig.emplace(
                gpu::DeviceSetup{.on_validation_message = [this](std::string_view message) { messages += message; }});
        }
        void TearDown() override { rig.reset(); }

        std::string messages;
        std::optional<TestRig> rig;
    };

    static inline Shared* const shared = static_cast<Shared*>(testing::AddGlobalTestEnvironment(new Shared));
};

}  // namespace fieldloom::render
