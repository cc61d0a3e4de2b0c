#pragma once

// For the tests and the benchmarks, which look at light and candidates and not only at pictures.
#include <cstring>
#include <vector>

#include "fieldloom/render/renderer.hpp"
#include "spirv/read_candidates_test.h"
#include "spirv/read_radiance_test.h"

namespace fieldloom::render {

/// As shaders/read_candidates_test.comp unpacks it.
struct Candidate {
    glm::vec3 normal;
    float coverage;
    glm::vec3 radiance;
    float path_length;
    glm::vec2 to_previous;
    std::uint32_t field;
    float transmittance;
};

/// A device with all that draws a frame.
struct TestRig {
    explicit TestRig(gpu::DeviceSetup setup = {}) : device(std::move(setup)) {}

    const Measurement& draw(const evidence::Frame& frame, View& view) {
        renderer.begin_frame(frame);
        plan = &planner.plan(frame, view.setup().filter, renderer.offers());
        renderer.record(frame, *plan, view);
        device.run();
        return view.meter().read();
    }

    /// Runs `record` with a buffer of so many elements, and gives what it left there.
    template <class Element, class Record>
    std::vector<Element> fetch(std::size_t count, const Record& record) {
        const gpu::Buffer buffer = device.create_buffer({.bytes = count * sizeof(Element), .host_readable = true});
        record(buffer);
        device.run();
        std::vector<Element> elements(count);
        std::memcpy(static_cast<void*>(elements.data()), gpu::Device::contents(buffer).data(), count * sizeof(Element));
        return elements;
    }

    /// What the resolve made of the view's last frame.
    std::vector<glm::vec3> radiance(const View& view) {
        const gpu::Grid grid{view.setup().width, view.setup().height};
        return fetch<glm::vec3>(std::size_t{grid.width} * grid.height, [&](const gpu::Buffer& buffer) {
            device.dispatch(read_radiance, grid, {view.targets().radiance, buffer}, grid);
        });
    }

    /// Of the view's last frame, layer after layer.
    std::vector<Candidate> candidates(const View& view) {
        const gpu::Grid grid{view.setup().width, view.setup().height * std::max(view.layers(), 1U)};
        const Targets& targets = view.targets();
        return fetch<Candidate>(std::size_t{grid.width} * grid.height, [&](const gpu::Buffer& buffer) {
            device.dispatch(unpack, grid, {targets.constants, targets.candidates, targets.identities, buffer},
                            grid.height);
        });
    }

    gpu::Device device;
    Renderer renderer{device};
    gpu::Kernel unpack = device.create_kernel(
        {read_candidates_test_spirv,
         {gpu::Slot::uniform_buffer, gpu::Slot::storage_image, gpu::Slot::storage_image, gpu::Slot::storage_buffer}});
    gpu::Kernel read_radiance =
        device.create_kernel({read_radiance_test_spirv, {gpu::Slot::storage_image, gpu::Slot::storage_buffer}});
    evidence::Planner planner;
    const evidence::Plan* plan = nullptr;
};

/// Numbers as a resource. They must outlive it.
template <class Element>
evidence::Resource resource_of(evidence::Key key, evidence::ResourceKind kind, evidence::Format format,
                               evidence::Extent extent, const std::vector<Element>& elements) {
    return {
        .key = key, .kind = kind, .format = format, .extent = extent, .payload = std::as_bytes(std::span(elements))};
}

}  // namespace fieldloom::render
