#include "fieldloom/render/lanes.hpp"

#include <algorithm>
#include <cmath>
#include <glm/matrix.hpp>

#include "fieldloom/evidence/lane_box.hpp"

namespace fieldloom::render {
namespace {

constexpr float most_chosen_subdivisions = 64;
constexpr std::uint64_t most_points = 1U << 21U;  // As vertices, they fit the smallest buffer that Vulkan allows.

std::uint32_t subdivisions_for(const Draw& draw, float lane_width, glm::vec3 own_eye, float widest_segment_px) {
    const evidence::Packet& packet = draw.packets.front();
    const auto [bins, lanes, ages] = draw.resource.extent;
    const ViewSetup& view = draw.view.setup();
    const glm::vec3 to_box = (glm::clamp(own_eye, -0.5F, 0.5F) - own_eye) * draw.claim.size;
    const float distance = std::max(glm::length(to_box), lane_width / 100);
    const float bin_px =
        lane_width * view.camera.focal_length() * static_cast<float>(view.height) / distance / static_cast<float>(bins);
    const auto enough =
        static_cast<std::uint32_t>(std::min(std::ceil(bin_px / widest_segment_px), most_chosen_subdivisions));
    const std::uint64_t room = most_points / (std::uint64_t{bins} * packet.lanes * ages);
    const std::uint64_t wanted = packet.subdivisions > 0 ? packet.subdivisions : enough;
    return std::max(static_cast<std::uint32_t>(std::min(wanted, room)) >> packet.coarseness, 1U);
}

}  // namespace

glm::vec3 lane_low(const evidence::Claim& claim, std::uint32_t shown, std::uint32_t place) {
    return (evidence::lane_box(claim, shown, place).low - claim.center) / claim.size;
}

LaneConstants lane_constants(const Draw& draw, float widest_segment_px) {
    const evidence::Claim& claim = draw.claim;
    const evidence::Packet& packet = draw.packets.front();
    const evidence::TubeSettings tube = claim.tube.value_or(evidence::TubeSettings{});
    const glm::vec3 lane_size = evidence::lane_box(claim, packet.lanes, 0).size;
    const glm::vec3 own_eye = glm::inverse(box_to_world(claim)) * glm::vec4(draw.view.setup().camera.position, 1);
    const auto ages = static_cast<float>(draw.resource.extent.depth);
    return {.size = lane_size / claim.size,
            .shown = packet.lanes,
            .first_lane = packet.first_lane,
            .newest_slot = draw.resource.newest_slot(),
            .subdivisions = subdivisions_for(draw, lane_size.x, own_eye, widest_segment_px),
            .nearest_age = static_cast<std::uint32_t>(std::clamp((0.5F - own_eye.z) * ages + 0.5F, 0.0F, ages - 1)),
            .radius = tube.radius,
            .full_scale = tube.full_scale,
            .power = tube.power,
            .emission = tube.emission,
            .waveform = tube.waveform};
}

}  // namespace fieldloom::render
