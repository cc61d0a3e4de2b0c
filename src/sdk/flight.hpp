#pragma once

#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>

#include "fieldloom/core/documents.hpp"

namespace fieldloom::sdk {

/// A camera that flies freely, in any right-handed axes. While a client has declared its schema and its `on` is true,
/// the mouse and the keys steer it in place of the orbit, and a digit sets its `view`. The client makes the turn's
/// camera of it. Drags are in picture heights, right and down.
struct Flight {
    glm::dvec3 position{0, 0, 1};
    glm::dvec3 look_at{0};  ///< Its distance sets the speed, so that flying works alike at any scale.
    glm::dvec3 up{0, 1, 0};

    static core::Schema schema() {
        const Flight first;
        return {.type = "flight",
                .fields = {{"on", false},
                           {"position", value_of(first.position)},
                           {"look_at", value_of(first.look_at)},
                           {"up", value_of(first.up)},
                           {"view", 0, 0, 9}}};
    }

    static bool is_on(const core::Documents& documents) {
        return documents.schema_of("flight") != nullptr && documents["flight"]["on"].boolean();
    }

    static Flight read(const core::Documents& documents) {
        const auto vector = [&](std::string_view field) {
            const core::Value& list = documents["flight"][field];
            return glm::dvec3(list.item(0).number(), list.item(1).number(), list.item(2).number());
        };
        return {vector("position"), vector("look_at"), vector("up")};
    }

    /// One that has lost its bearings is not written.
    void write(core::Documents& documents) const {
        if (!std::isfinite(glm::length(right()))) return;
        documents.put("flight",
                      {{"position", value_of(position)}, {"look_at", value_of(look_at)}, {"up", value_of(up)}});
    }

    glm::dvec3 forward() const { return glm::normalize(look_at - position); }
    glm::dvec3 right() const { return glm::normalize(glm::cross(forward(), up)); }

    /// Goes round `look_at`, so that the world turns with the pointer.
    void circle(glm::dvec2 drag) { position = look_at - turned(glm::pi<double>() * drag); }
    /// Turns on the spot.
    void look(glm::dvec2 drag) { look_at = position + turned(drag); }
    /// Each step takes the same share off the distance.
    void approach(double steps) { position = look_at + (position - look_at) * std::pow(1.125, -steps); }

    /// For so many seconds rightwards, upwards and forwards.
    void fly(glm::dvec3 seconds) {
        const glm::dvec3 way = seconds.x * right() + seconds.y * glm::normalize(up) + seconds.z * forward();
        const glm::dvec3 shift = 0.4 * glm::distance(position, look_at) * way;
        position += shift;
        look_at += shift;
    }

private:
    static core::Value value_of(glm::dvec3 vector) { return core::Value::List{vector.x, vector.y, vector.z}; }

    /// The line of sight, turned right and down. It stops short of the poles.
    glm::dvec3 turned(glm::dvec2 radians) const {
        const glm::dvec3 pole = glm::normalize(up);
        const double from_pole = std::acos(std::clamp(glm::dot(forward(), pole), -1.0, 1.0));
        const double down = std::clamp(from_pole + radians.y, 0.01, glm::pi<double>() - 0.01) - from_pole;
        return glm::angleAxis(-radians.x, pole) * glm::angleAxis(-down, right()) * (look_at - position);
    }
};

}  // namespace fieldloom::sdk
