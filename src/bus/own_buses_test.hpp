#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "fieldloom/bus/consumer.hpp"
#include "fieldloom/bus/producer.hpp"

namespace fieldloom::bus {

/// Gives a test a folder of buses that no running program shares.
class OwnBuses : public testing::Test {
protected:
    OwnBuses() { setenv("XDG_RUNTIME_DIR", mkdtemp(folder_.data()), 1); }
    ~OwnBuses() override { std::filesystem::remove_all(folder_); }

    /// Repeats a step, for a generous while, until it is true.
    template <class Step>
    static bool comes_true(const Step& step) {
        for (const double deadline_s = now_s() + 60; now_s() < deadline_s; usleep(200)) {
            if (step()) return true;
        }
        return false;
    }

    static std::size_t attached_to(Producer& producer) {
        const core::Value receipt = producer.receipt();
        return std::ranges::count_if(receipt["consumers"].list(),
                                     [](const core::Value& each) { return each["attached"].boolean(); });
    }

    /// Publishes the program with every pixel the same word.
    static void publish_word(Producer& producer, Transport transport, std::uint32_t word, double time_s,
                             Size size = {4, 4}) {
        producer.publish(
            0, transport, time_s, time_s,
            {size, [&] { return make_memory_canvas(size); },
             [&](void* pixels) { std::fill_n(static_cast<std::uint32_t*>(pixels), size.bytes() / 4, word); }});
    }

private:
    std::string folder_ = testing::TempDir() + "fieldloom-bus-XXXXXX";
};

}  // namespace fieldloom::bus
