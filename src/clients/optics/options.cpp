#include "fieldloom/clients/optics/options.hpp"

#include <fmt/core.h>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/thread_limit.hpp"

namespace fieldloom::clients::optics {

std::vector<core::Option> Machine::options() {
    return {{"device", "cpu|gpu", "cpu (default) is SIMD; gpu is Vulkan, lavapipe included",
             [this](auto& value) {
                 is_gpu = value.choice({"cpu", "gpu"}) == 1;
             }},
            {"precision", "f32|f64", "Of the rays (default: f32)",
             [this](auto& value) {
                 precision = static_cast<light::Precision>(value.choice({"f32", "f64"}));
             }},
            core::threads_option(thread_limit),
            {"headless", "", "Open no window; there never is one", [](auto&) {}}};
}

std::unique_ptr<light::Painter> Machine::make_painter(const scene::Optics& scene) const {
    return (is_gpu ? light::make_gpu_painter : light::make_cpu_painter)(scene.world, scene.look, precision);
}

void warn_of_unfinished(std::uint64_t rays, const light::Stepping& stepping) {
    if (rays == 0) return;
    core::log(core::Severity::warning,
              fmt::format("{} of the rays ran out of steps; 'max_steps' in [trace] is {}", rays, stepping.max_steps));
}

double checked_time(const light::CameraPath& path, std::optional<double> time) {
    if (time && (*time < path.time_at(0) || *time > path.time_at(1))) {
        throw core::BadInput(
            fmt::format("--time: the camera's path goes from {} to {}", path.time_at(0), path.time_at(1)));
    }
    return time.value_or(path.time_at(0));
}

LoadedScene::LoadedScene(const std::filesystem::path& path) {
    scene::Inputs inputs;
    optics = scene::read_optics(path, inputs);
    for (const auto& [file, stamp] : inputs) files.push_back(file);
}

}  // namespace fieldloom::clients::optics
