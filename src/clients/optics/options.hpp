#pragma once

#include <memory>

#include "fieldloom/core/command_line.hpp"
#include "fieldloom/optics/look/painter.hpp"
#include "fieldloom/scene/optics/optics.hpp"

namespace fieldloom::clients::optics {

/// The layer, which this namespace's own name hides.
namespace light = fieldloom::optics;

/// Where and how exactly rays are traced.
struct Machine {
    bool is_gpu = false;
    light::Precision precision = light::Precision::f32;
    std::shared_ptr<void> thread_limit;

    /// --device, --precision, --threads and --headless. They write to this object.
    std::vector<core::Option> options();
    std::unique_ptr<light::Painter> make_painter(const scene::Optics& scene) const;
};

/// Says how many rays ran out of steps, if any did.
void warn_of_unfinished(std::uint64_t rays, const light::Stepping& stepping);

constexpr int largest_side = 8192;

/// The value of --time, which must be on the path, or else the path's start.
double checked_time(const light::CameraPath& path, std::optional<double> time);

/// A scene file that has been read, and every file that it took.
struct LoadedScene {
    explicit LoadedScene(const std::filesystem::path& path);

    std::shared_ptr<const scene::Optics> optics;
    std::vector<std::filesystem::path> files;
};

}  // namespace fieldloom::clients::optics
