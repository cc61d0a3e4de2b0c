#include "fieldloom/live/orbit.hpp"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <utility>

#include "fieldloom/sdk/client.hpp"

namespace fieldloom::live {
namespace {

constexpr double lowest_pitch_degrees = 1;
constexpr double highest_pitch_degrees = 89;
constexpr double least_distance = 0.25;
constexpr double greatest_distance = 500;
constexpr float farthest_target = 10000;
constexpr double degrees_a_picture_height = 180;
constexpr double zoom_a_step = 1.125;

}  // namespace

core::Schema Orbit::schema() {
    const Orbit first;
    return {.type = "camera",
            .fields = {{"target", sdk::to_value(first.target), -farthest_target, farthest_target},
                       {"yaw", first.yaw_degrees},
                       {"pitch", first.pitch_degrees, lowest_pitch_degrees, highest_pitch_degrees},
                       {"distance", first.distance, least_distance, greatest_distance}}};
}

Orbit Orbit::read(const core::Documents& documents) {
    const core::Value& saved = documents["camera"];
    return {sdk::to_vector(saved["target"]), std::remainder(saved["yaw"].number(), 360), saved["pitch"].number(),
            saved["distance"].number()};
}

void Orbit::write(core::Documents& documents) const {
    documents.put(
        "camera",
        {{"target", sdk::to_value(target)}, {"yaw", yaw_degrees}, {"pitch", pitch_degrees}, {"distance", distance}});
}

void Orbit::turn(glm::vec2 drag) {
    yaw_degrees = std::remainder(yaw_degrees - degrees_a_picture_height * drag.x, 360);
    pitch_degrees =
        std::clamp(pitch_degrees + degrees_a_picture_height * drag.y, lowest_pitch_degrees, highest_pitch_degrees);
}

void Orbit::zoom(double steps) {
    distance = std::clamp(distance * std::pow(zoom_a_step, -steps), least_distance, greatest_distance);
}

void Orbit::pan(glm::vec2 drag) {
    const auto yaw = static_cast<float>(glm::radians(yaw_degrees));
    const glm::vec3 right(std::cos(yaw), 0, -std::sin(yaw));
    const glm::vec3 ahead(right.z, 0, -right.x);
    // The ground is foreshortened, but following that all the way would fling a low camera into the distance.
    const auto slant = static_cast<float>(std::max(std::sin(glm::radians(pitch_degrees)), 0.4));
    const float picture_height = static_cast<float>(distance) / camera().focal_length();
    target += picture_height * (drag.y / slant * ahead - drag.x * right);
    target = glm::clamp(target, -farthest_target, farthest_target);
}

evidence::Camera Orbit::camera() const {
    const double yaw = glm::radians(yaw_degrees);
    const double pitch = glm::radians(pitch_degrees);
    const glm::dvec3 back(std::cos(pitch) * std::sin(yaw), std::sin(pitch), std::cos(pitch) * std::cos(yaw));
    return {.position = target + glm::vec3(distance * back), .look_at = target};
}

void Grid::state(const Orbit& orbit, float brightness, evidence::Frame& frame) {
    const float level = std::log10(orbit.grid_radius() / 3);
    const float finest = std::pow(10.0F, std::floor(level));
    const float outgrown = level - std::floor(level);
    const decltype(lines_) lines{
        {{finest, 0.5F * (1 - outgrown)}, {10 * finest, 1 - 0.5F * outgrown}, {100 * finest, 1}}};
    if (std::exchange(lines_, lines) != lines) ++version_;
    frame.resources.push_back(
        {.key = "host/grid", .extent = {2, 3}, .version = version_, .payload = std::as_bytes(std::span(lines_))});
    frame.claims.push_back({.id = "host/grid",
                            .resource = "host/grid",
                            .encoding = evidence::Encoding::grid,
                            .center = orbit.target,
                            .size = glm::vec3(2 * orbit.grid_radius()),
                            .color = brightness * glm::vec3(0.45F, 0.8F, 1)});
}

}  // namespace fieldloom::live
