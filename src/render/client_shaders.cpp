#include "fieldloom/render/client_shaders.hpp"

#include <algorithm>
#include <utility>

#include "fieldloom/render/scene_kernel.hpp"
#include "spirv/clear_layer.h"

namespace fieldloom::render {
namespace {

std::string_view path_in(const evidence::Resource& shader) {
    return {reinterpret_cast<const char*>(shader.payload.data()), shader.payload.size()};
}

}  // namespace

ClientShaders::ClientShaders(gpu::Device& device, ClientShaderSetup setup, std::string main,
                             std::vector<gpu::Slot> slots)
    : device_(device),
      setup_(std::move(setup)),
      main_(std::move(main)),
      slots_(std::move(slots)),
      clear_(device.create_kernel({clear_layer_spirv, {gpu::Slot::storage_image}})) {}

std::string_view ClientShaders::path_of(const Draw& draw) {
    return path_in(draw.frame.resources[draw.packets.front().resource]);
}

void ClientShaders::forget_undeclared(const evidence::Frame& frame) {
    std::erase_if(retired_, [](const auto& kernel) { return kernel->retire(); });
    for (auto entry = kernels_.begin(); entry != kernels_.end();) {
        const std::string& path = entry->first;
        const bool declared = std::ranges::any_of(frame.resources, [&](const evidence::Resource& resource) {
            return resource.kind == evidence::ResourceKind::shader && path_in(resource) == path;
        });
        if (declared) {
            ++entry;
        } else {
            retired_.emplace_back(std::move(entry->second))->retire();
            setup_.on_compiled(path, "");
            entry = kernels_.erase(entry);
        }
    }
}

gpu::Kernel ClientShaders::kernel_or_clear(const Draw& draw) {
    forget_undeclared(draw.frame);
    const std::string_view path = path_of(draw);
    auto found = kernels_.find(path);
    if (found == kernels_.end()) {
        auto made = std::make_unique<gpu::LiveKernel>(
            device_, gpu::ShaderSource{setup_.engine_shaders / main_, {{"client", setup_.client_root / path}}},
            gpu::KernelSetup{.slots = slots_},
            [this, name = std::string(path)](const std::string& errors) { setup_.on_compiled(name, errors); });
        if (setup_.waits_for_first) made->wait_for_first();
        found = kernels_.emplace(path, std::move(made)).first;
    }
    gpu::Kernel kernel = found->second->current();
    if (!kernel) device_.dispatch(clear_, draw.view.pixels(), {draw.view.targets().candidates}, draw.layer);
    return kernel;
}

}  // namespace fieldloom::render
