#pragma once

#include <filesystem>
#include <map>

#include "fieldloom/gpu/live_kernel.hpp"
#include "fieldloom/render/lowering.hpp"

namespace fieldloom::render {

struct ClientShaderSetup {
    std::filesystem::path engine_shaders;  ///< The folder with distance_main.glsl and compute_main.glsl.
    std::filesystem::path client_root;     ///< Where a resource's relative path starts.
    /// Whether a shader's first frame waits for the compiler. If not, its claims appear when it is done.
    bool waits_for_first = false;
    /// Hears how each compilation ended, with the resource's path. A shader that no frame names any more reports
    /// success. It is called on the compiler's thread.
    std::function<void(const std::string& path, const std::string& errors)> on_compiled;
};

constexpr std::size_t most_bodies_a_shader = 64;

/// Raymarches the claims that name a shader resource, with the functions that it defines (shaders/distance.glsl).
/// Bodies past the first 64, by id, are left out. The backdrop has the field id of the resource's key.
std::unique_ptr<Lowering> make_distance_lowering(gpu::Device& device, ClientShaderSetup setup);
/// Runs a client's own lowering, which its shader resource defines (shaders/compute_main.glsl).
std::unique_ptr<Lowering> make_compute_lowering(gpu::Device& device, ClientShaderSetup setup);

/// The kernels that one of the engine's shaders makes with each of the shader resources that frames declare.
class ClientShaders {
public:
    ClientShaders(gpu::Device& device, ClientShaderSetup setup, std::string main, std::vector<gpu::Slot> slots);

    static std::string_view path_of(const Draw& draw);

    /// For the draw's resource. While none has compiled, it records an empty layer and gives null.
    gpu::Kernel kernel_or_clear(const Draw& draw);
    bool knows(std::string_view path) const { return kernels_.contains(path); }

private:
    void forget_undeclared(const evidence::Frame& frame);

    gpu::Device& device_;
    ClientShaderSetup setup_;
    std::string main_;
    std::vector<gpu::Slot> slots_;
    gpu::Kernel clear_;
    std::map<std::string, std::unique_ptr<gpu::LiveKernel>, std::less<>> kernels_;
    std::vector<std::unique_ptr<gpu::LiveKernel>> retired_;  ///< They may be in the middle of compiling.
};

}  // namespace fieldloom::render
