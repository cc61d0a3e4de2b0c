#pragma once

#include <array>

#include "fieldloom/evidence/packet.hpp"

namespace fieldloom::evidence {

/// What the engine's own lowerings draw. It stands here so that a plan can be made with no GPU.
constexpr auto built_in_offers = [] {
    using enum ResourceKind;
    using enum Format;
    constexpr Workspace for_tubes{16, 8};
    constexpr Workspace for_sheets{sizeof(Vertex)};
    constexpr Workspace for_splats{sizeof(Splat)};
    return std::array{
        Offer{"tubes", Encoding::tube, rolling_texture, float32, 3, for_tubes},
        Offer{"generated-mesh", Encoding::tube, rolling_texture, float32, 3, for_sheets},
        Offer{"splats", Encoding::tube, rolling_texture, float32, 0, for_splats},
        Offer{"generated-mesh", Encoding::mesh, rolling_texture, float32, 3, for_sheets},
        Offer{"imported-mesh", Encoding::mesh, mesh, vertex},
        Offer{"splats", Encoding::splat, rolling_texture, float32, 0, for_splats},
        Offer{"splats", Encoding::splat, structured_buffer, splat},
        Offer{"surface-page", Encoding::height, surface_page, {float32, gray8}, 3},
        Offer{"surface-page", Encoding::outline, surface_page, float32},
        Offer{"surface-page", Encoding::image, surface_page, pixel_formats},
        Offer{"surface-page", Encoding::image, texture2d, pixel_formats},
        Offer{"volume", Encoding::density, volume, {float32, gray8}, 2},
        Offer{"volume", Encoding::extinction, volume, {float32, gray8}, 2},
        Offer{"volume", Encoding::level_set, volume, float32},
        Offer{"debug-overlay", Encoding::bounds, texture2d, pixel_formats},
        Offer{"debug-overlay", Encoding::bounds, rolling_texture, float32},
        Offer{"debug-overlay", Encoding::bounds, structured_buffer, {float32, rgba32f, splat}},
        Offer{"debug-overlay", Encoding::bounds, mesh, vertex},
        Offer{"debug-overlay", Encoding::bounds, surface_page, pixel_formats},
        Offer{"debug-overlay", Encoding::bounds, volume, {float32, gray8}},
        Offer{"compute", Encoding::compute, shader, gray8},
        Offer{"label", Encoding::label, texture2d, gray8},
        Offer{"camera", Encoding::camera, texture2d, nv12},
        Offer{"grid", Encoding::grid, texture2d, float32},
        Offer{"distance", Encoding::distance, shader, gray8},
        Offer{"curved-rays", Encoding::medium, structured_buffer, words},
        Offer{"curved-rays", Encoding::lensed, structured_buffer, words},
    };
}();

}  // namespace fieldloom::evidence
