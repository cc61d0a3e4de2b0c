// steady_player SINK FILE [SINK FILE...] plays raw floats on each sink, all from one moment, until it is ended.
// Unlike pw-play, it stays on time when a busy machine makes it miss a cycle, so a test's truth holds.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include "fieldloom/core/files.hpp"
#include "fieldloom/sound/graph.hpp"

int main(int argc, char** argv) {
    using namespace fieldloom;
    const auto graph = sound::connect();
    const std::vector<sound::Device> devices = graph->devices();
    const double start_s = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    std::vector<std::unique_ptr<sound::Stream>> streams;
    for (int at = 1; at + 1 < argc; at += 2) {
        const auto sink = std::ranges::find(devices, argv[at], &sound::Device::node_name);
        const std::string bytes = core::read_file(argv[at + 1]).value_or("");
        if (sink == devices.end() || bytes.empty()) return 2;
        std::vector<float> samples(bytes.size() / sizeof(float));
        std::memcpy(samples.data(), bytes.data(), samples.size() * sizeof(float));
        streams.push_back(
            graph->play(*sink, "player", 0,
                        [samples, start_s, next = 0LL](const sound::Cycle& cycle, std::span<float> out) mutable {
                            const long long due = std::llround((cycle.time_s - start_s) * cycle.sample_rate);
                            if (std::abs(due - next) > 1) next = due;
                            for (float& sample : out) {
                                sample = next >= 0 && next < std::ssize(samples) ? samples[next] : 0;
                                ++next;
                            }
                        }));
    }
    pause();
}
