#include "scenes.hpp"

#include <cmath>
#include <glm/gtc/constants.hpp>
#include <glm/gtc/noise.hpp>
#include <memory>
#include <random>

#include "fieldloom/render/test_rig.hpp"

namespace fieldloom::bench {
namespace {

using evidence::Encoding;
using evidence::Format;
using evidence::ResourceKind;
using render::resource_of;

constexpr float turn = glm::two_pi<float>();

evidence::Camera circling(float degrees, float distance, float height) {
    const float angle = glm::radians(degrees);
    return {{distance * std::sin(angle), height, distance * std::cos(angle)}, {0, 0, 0}, {0, 1, 0}, 40};
}

struct Still {
    static constexpr std::uint32_t rings = 240;
    static constexpr std::uint32_t sides = 12;
    static constexpr std::uint32_t page_side = 96;
    static constexpr std::uint32_t texture_side = 128;

    static glm::vec3 knot_at(float share) {
        const float radius = 0.3F + 0.12F * std::cos(3 * turn * share);
        return {radius * std::cos(2 * turn * share), radius * std::sin(2 * turn * share),
                0.16F * std::sin(3 * turn * share)};
    }

    Still() {
        for (std::uint32_t index = 0; index < (rings + 1) * (sides + 1); ++index) {
            const glm::uvec2 node(index / (sides + 1), index % (sides + 1));
            const glm::vec2 uv = glm::vec2(node) / glm::vec2(rings, sides);
            const glm::vec3 along = glm::normalize(knot_at(uv.x + 1e-3F) - knot_at(uv.x));
            const glm::vec3 out = glm::normalize(glm::cross(along, {0, 0, 1}));
            const glm::vec3 normal = std::cos(turn * uv.y) * out + std::sin(turn * uv.y) * glm::cross(along, out);
            vertices.push_back({knot_at(uv.x) + 0.045F * normal, uv.x, normal, uv.y / 16});
            if (node.x == rings || node.y == sides) continue;
            indices.insert(indices.end(),
                           {index, index + 1, index + sides + 1, index + 1, index + sides + 2, index + sides + 1});
        }
        for (std::uint32_t index = 0; index < page_side * page_side; ++index) {
            const glm::vec2 at(glm::uvec2(index % page_side, index / page_side));
            heights.push_back(0.5F + 0.35F * glm::simplex(at / 40.0F) + 0.08F * glm::simplex(at / 9.0F));
        }
        for (std::uint32_t index = 0; index < texture_side * texture_side; ++index) {
            chequer.push_back((index / 4 + index / texture_side / 4) % 2 == 0 ? 240 : 110);
        }
    }

    Shot shot(float degrees) const {
        Shot shot{.camera = circling(20 + degrees, 4.2F, 1.7F)};
        shot.frame.resources = {
            resource_of("knot", ResourceKind::mesh, Format::vertex, {static_cast<std::uint32_t>(vertices.size())},
                        vertices),
            resource_of("ground", ResourceKind::surface_page, Format::float32, {page_side, page_side}, heights),
            resource_of("chequer", ResourceKind::texture2d, Format::gray8, {texture_side, texture_side}, chequer)};
        shot.frame.resources[0].indices = indices;
        shot.frame.claims = {{.id = "knot",
                              .resource = "knot",
                              .encoding = Encoding::mesh,
                              .center = {0, 0.35F, 0},
                              .size = glm::vec3(2),
                              .color = {0.9F, 0.4F, 0.1F},
                              .material = {.roughness = 0.35F, .texture = "chequer"}},
                             {.id = "ground",
                              .resource = "ground",
                              .encoding = Encoding::height,
                              .center = {0, -0.8F, 0},
                              .size = {6, 0.7F, 6},
                              .color = {0.25F, 0.4F, 0.35F},
                              .material = {.texture = "chequer"}}};
        return shot;
    }

    std::vector<evidence::Vertex> vertices;
    std::vector<std::uint32_t> indices;
    std::vector<float> heights;
    std::vector<std::uint8_t> chequer;
};

/// Harmonics that glide and swell over a floor of noise, as a voice's do.
float amplitude_at(float band, float lane, float age) {
    const float pitch = 7 + 1.5F * glm::simplex(glm::vec2(age / 50, lane));
    const float harmonic = std::pow(0.5F + 0.5F * std::cos(turn * band * pitch), 4.0F);
    const float swell = std::max(0.0F, 0.45F + 0.6F * glm::simplex(glm::vec2(age / 14, 9 + lane)));
    return harmonic * swell * (1 - 0.6F * band) + 0.06F * (1 + glm::simplex(glm::vec2(60 * band + 99 * lane, age / 2)));
}

}  // namespace

Sequence knot_on_ground(float degrees_a_frame) {
    return [=, still = std::make_shared<Still>()](int number) {
        return still->shot(degrees_a_frame * static_cast<float>(number));
    };
}

Sequence uncovering() {
    return [still = std::make_shared<Still>()](int number) {
        Shot shot = still->shot(-20);
        shot.frame.claims.push_back({.id = "board",
                                     .resource = "chequer",
                                     .encoding = Encoding::image,
                                     .center = {0.031F * static_cast<float>(number) - 1.3F, 0.5F, 1.4F},
                                     .size = {1.1F, 1, 1.5F},
                                     .rotation = glm::normalize(glm::vec4(1, 0.1F, 0.1F, 1)),
                                     .color = {0.2F, 0.3F, 0.9F}});
        return shot;
    };
}

Sequence spectrum(evidence::Extent extent, evidence::Key lowering, float radius, std::uint32_t subdivisions) {
    const std::size_t slice = std::size_t{extent.width} * extent.height;
    return [=, ages = std::make_shared<std::vector<float>>()](int number) {
        const std::size_t version = number + extent.depth - 1;
        while (ages->size() < (version + 1) * slice) {
            const glm::vec3 at(
                glm::uvec3(ages->size() % extent.width, ages->size() % slice / extent.width, ages->size() / slice));
            ages->push_back(amplitude_at(at.x / static_cast<float>(extent.width), at.y, at.z));
        }
        Shot shot{.camera = circling(8, 3.3F, 2.1F)};
        shot.frame.resources = {
            {.key = "ring",
             .kind = ResourceKind::rolling_texture,
             .extent = extent,
             .version = version,
             .payload = std::as_bytes(std::span(*ages).subspan(number * slice, extent.depth * slice))}};
        shot.frame.claims = {
            {.id = "spectrum",
             .resource = "ring",
             .center = {0, 0.1F, -0.4F},
             .size = {4, 0.5F, 3.2F},
             .tube =
                 evidence::TubeSettings{
                     .lanes_across = extent.height, .lane_gap = 0.06F, .radius = radius, .subdivisions = subdivisions},
             .lowering = lowering}};
        return shot;
    };
}

Sequence galaxy(std::uint32_t splats) {
    const auto stars = std::make_shared<std::vector<evidence::Splat>>();
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::uniform_real_distribution<float> uniform;
    while (stars->size() < splats) {
        const float radius = 0.46F * std::pow(uniform(random), 0.7F);
        const float angle = 11 * radius + 0.35F * normal(random) + turn * static_cast<float>(stars->size() % 3) / 3;
        const glm::vec3 color =
            glm::mix(glm::vec3(2, 1.3F, 0.6F), glm::vec3(0.2F, 0.45F, 1.3F), 2 * radius) * (0.4F + uniform(random));
        stars->push_back({{radius * std::cos(angle), 0.012F * normal(random), radius * std::sin(angle)},
                          0.7F / std::sqrt(static_cast<float>(splats)),
                          {color, 0.8F}});
    }
    return [=](int number) {
        Shot shot{.camera = circling(0.2F * static_cast<float>(number), 2.9F, 2.6F)};
        shot.frame.resources = {resource_of("stars", ResourceKind::structured_buffer, Format::splat, {splats}, *stars)};
        shot.frame.claims = {
            {.id = "galaxy", .resource = "stars", .encoding = Encoding::splat, .size = glm::vec3(4.4F)}};
        return shot;
    };
}

}  // namespace fieldloom::bench
