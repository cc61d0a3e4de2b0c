#include "fieldloom/render/curved/curved_lowering.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "fieldloom/optics/look/live.hpp"
#include "fieldloom/render/curved/tile_budget.hpp"
#include "spirv/curved.h"

namespace fieldloom::render {
namespace {

using evidence::Claim;
using evidence::Resource;
using optics::Diagnostic;

/// As curved.comp declares them.
struct CurvedConstants {
    std::array<glm::vec4, 5> lens;
    std::uint32_t columns;
    Traced traces;
    std::uint32_t layer;
    std::uint32_t sky_field;
    std::uint32_t diagnostic_field;
    Diagnostic diagnostic;
    std::uint32_t bends;
    std::uint32_t has_previous;
    float first_throats;
    float first_portals;
    float scale;
    float distance;
};
static_assert(sizeof(CurvedConstants) <= 128);

/// What the claims of one draw say together.
struct Statement {
    const Claim* sky = nullptr;
    const Claim* diagnostic = nullptr;
    const Claim* probes = nullptr;
};

Statement statement_of(const Draw& draw) {
    Statement statement{&draw.claim};
    for (const evidence::Packet& packet : draw.packets) {
        const Claim& claim = draw.frame.claims[packet.claim];
        if (claim.distance.shape != 0) statement.diagnostic = &claim;
        if (claim.id == optics::sky_claim_id) statement.sky = &claim;
        if (claim.id == optics::probes_claim_id) statement.probes = &claim;
    }
    return statement;
}

/// In the world's own axes, where Z is up, and at its own scale.
optics::Camera camera_of(const View& view, const optics::LookNote& note, double scale) {
    const auto turned = [](glm::dvec3 in_engine) { return glm::dvec3(in_engine.x, -in_engine.z, in_engine.y); };
    const evidence::Camera& camera = view.setup().camera;
    return note.camera(turned(camera.position) / scale, turned(camera.look_at) / scale, turned(camera.up),
                       camera.fov_degrees);
}

class CurvedLowering final : public Lowering {
public:
    explicit CurvedLowering(gpu::Device& device) : device_(device) {}

    bool joins_claims() const override { return true; }
    Sampling sampling() const override {
        const bool has_guessed =
            std::ranges::any_of(budgets_, [](const auto& entry) { return entry.second.tiles.has_guessed(); });
        return has_guessed ? Sampling::changing : Sampling::steady;
    }

    void record(const Draw& draw) override {
        const auto declared = [&](evidence::Key key) -> const Resource& {
            return *std::ranges::find(draw.frame.resources, key, &Resource::key);
        };
        const auto [sky, diagnostic, probes] = statement_of(draw);
        const Resource& look = declared(sky->distance.texture);
        const auto note = optics::note_of<optics::LookNote>(look.payload);
        const float scale = sky->distance.values[optics::scale_value];
        const optics::Camera camera = camera_of(draw.view, note, scale);
        Ends& ends = ends_[&draw.view];
        const glm::uvec2 size = draw.view.padded_size();
        CurvedConstants constants{
            .layer = draw.layer,
            .sky_field = evidence::field_id(sky->id),
            .diagnostic_field = diagnostic != nullptr ? evidence::field_id(diagnostic->id) : 0,
            .diagnostic = static_cast<Diagnostic>(diagnostic != nullptr ? diagnostic->distance.shape : 0),
            .has_previous = turn_over(ends, size),
            .first_portals = sky->distance.values[optics::portals_value],
            .scale = scale,
            .distance = static_cast<float>(note.distance)};

        const auto trace = [&](const Resource& world, bool bends, std::uint32_t first, std::uint32_t end,
                               const gpu::Buffer& tile_states) {
            const optics::Eye eye = eye_of(camera, bends ? note.spacetime : optics::Spacetime());
            std::ranges::copy(eye.lens, constants.lens.begin());
            constants.first_throats = eye.is_beyond_throat ? 1 : 0;
            constants.bends = bends;
            constants.columns = first | end << 16U;
            const glm::uvec2 grid =
                constants.traces == Traced::coarse_pass ? tiles_of({end, size.y}) : glm::uvec2(end, size.y);
            const Targets& targets = draw.view.targets();
            const gpu::Buffer& world_words = draw.residents.update(world).texels;
            const gpu::Buffer& look_words = draw.residents.update(look).texels;
            device_.barrier();
            device_.dispatch(kernel_for(world, note.features), {grid.x, grid.y},
                             {targets.constants, world_words, look_words, targets.candidates, targets.identities,
                              ends.images[0], ends.images[1], tile_states},
                             constants);
        };
        const std::uint32_t straight = constants.diagnostic == Diagnostic::paths      ? size.x
                                       : constants.diagnostic == Diagnostic::straight ? draw.view.setup().width / 2
                                                                                      : 0;
        const Resource* straight_world = straight > 0 ? &declared(diagnostic->distance.texture) : nullptr;
        const gpu::Buffer* seeds =
            probes != nullptr ? &draw.residents.update(declared(probes->distance.texture)).texels : nullptr;
        draw.residents.update(look);
        const Shown shown{camera, draw.residents.revision(draw.claim.resource), draw.residents.revision(look.key),
                          constants.diagnostic, constants.first_portals};
        Budgeted& budgeted = budgets_.try_emplace(&draw.view, Budgeted{TileBudget(device_)}).first->second;
        budgeted.tiles.record({draw, std::exchange(budgeted.shown, shown) != shown,
                               constants.diagnostic == Diagnostic::risk, seeds, ends.images[0], ends.images[1]},
                              [&](Traced traced, const gpu::Buffer& tile_states) {
                                  constants.traces = traced;
                                  if (straight_world != nullptr)
                                      trace(*straight_world, false, 0, straight, tile_states);
                                  if (straight < size.x)
                                      trace(declared(draw.claim.resource), true, straight, size.x, tile_states);
                              });
    }

private:
    /// While none of this changes, a traced tile stays true.
    using Shown = std::tuple<optics::Camera, std::uint64_t, std::uint64_t, Diagnostic, float>;
    struct Budgeted {
        TileBudget tiles;
        Shown shown;
    };

    /// Where each pixel's ray ended in a view's last frame, and in this one.
    struct Ends {
        glm::uvec2 size{0};
        std::array<gpu::Image, 2> images;
    };

    /// Says whether there is a last frame.
    bool turn_over(Ends& ends, glm::uvec2 size) {
        std::swap(ends.images[0], ends.images[1]);
        if (std::exchange(ends.size, size) == size) return true;
        for (gpu::Image& image : ends.images) image = device_.create_image({size.x, size.y, gpu::Format::rgba32_uint});
        return false;
    }

    const gpu::Kernel& kernel_for(const Resource& world, std::uint32_t features) {
        const auto constants = constants_for(optics::note_of<optics::WorldNote>(world.payload), features);
        gpu::Kernel& kernel = kernels_[constants];
        if (kernel) return kernel;
        using enum gpu::Slot;
        return kernel = device_.create_kernel({curved_spirv,
                                               {uniform_buffer, texel_buffer, texel_buffer, storage_image,
                                                storage_image, storage_image, storage_image, texel_buffer},
                                               {8, 8},
                                               constants});
    }

    gpu::Device& device_;
    std::map<std::vector<std::uint32_t>, gpu::Kernel> kernels_;  ///< By their specialisation constants.
    std::map<const View*, Ends> ends_;
    std::map<const View*, Budgeted> budgets_;
};

}  // namespace

std::unique_ptr<Lowering> make_curved_lowering(gpu::Device& device) {
    return std::make_unique<CurvedLowering>(device);
}

}  // namespace fieldloom::render
