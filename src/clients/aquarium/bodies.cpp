#include "bodies.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <glm/gtc/quaternion.hpp>
#include <numbers>

namespace fieldloom::aquarium {
namespace {

constexpr double turn = 2 * std::numbers::pi;
constexpr int most_bodies = 64;

struct Traits {
    std::string_view name;
    glm::vec3 box;  ///< At size 1. It looks along +X.
    float blend;
    double pace;        ///< In units a second.
    double strokes_hz;  ///< Of its fins, bell or fronds.
};

const std::array<Traits, 7> traits{{{"fish", {2.3, 1.4, 0.9}, 0.06F, 0.5, 1.1},
                                    {"ray", {3.4, 1.3, 3.5}, 0.06F, 0.7, 0.22},
                                    {"jelly", {1.5, 3.0, 1.5}, 0.15F, 0.08, 0.3},
                                    {"drop", {1.2, 1.2, 1.2}, 1.4F, 0.3, 0.2},
                                    {"rock", {2.7, 2.1, 2.4}, 0.35F, 0, 0},
                                    {"anemone", {2.0, 1.6, 2.0}, 0, 0, 0.16},
                                    {"kelp", {1.8, 6.0, 1.8}, 0, 0, 0.09}}};

/// A tilted loop round its home.
glm::vec3 place_at(const Body& body, double angle) {
    const double rise = body.species == Species::drop || body.species == Species::jelly ? 0.8 : 0.12;
    return body.home +
           body.roam * glm::vec3(std::sin(angle), rise * std::sin(2 * angle + turn * body.seed), 0.6 * std::cos(angle));
}

glm::quat bearing_at(const Body& body, double angle) {
    const glm::vec3 up(0, 1, 0);
    if (body.species == Species::jelly) {
        return glm::angleAxis(static_cast<float>(0.15 + 0.2 * std::sin(angle + turn * body.seed)),
                              glm::vec3(0.6, 0, 0.8));
    }
    if (body.species != Species::fish && body.species != Species::ray) {
        return glm::angleAxis(static_cast<float>(turn) * body.seed, up);
    }
    const auto heading = static_cast<float>(std::atan2(0.6 * std::sin(angle), std::cos(angle)));
    const auto climb = static_cast<float>(0.24 * std::cos(2 * angle + turn * body.seed));
    const float bank = body.species == Species::ray ? -0.4F : -0.08F;
    return glm::angleAxis(heading, up) * glm::angleAxis(climb, glm::vec3(0, 0, 1)) *
           glm::angleAxis(bank, glm::vec3(1, 0, 0));
}

}  // namespace

core::Schema Body::schema() {
    return {.type = "body",
            .fields = {{"label", ""},
                       {"species", "fish"},
                       {"position", sdk::to_value({0, 2, 0}), -1000, 1000},
                       {"color", sdk::to_value({1, 0.3, 0.05}), 0, 1},
                       {"size", 0.5, 0.1, 3},
                       {"speed", 1.0, 0, 4},
                       {"roam", 1.5, 0, 8},
                       {"glow", 1.0, 0, 4},
                       {"pitch", 330.0, 40, 1200}},
            .most = most_bodies};
}

Body Body::read(std::string_view key, const core::Value& document) {
    const auto number = [&](const char* name) { return static_cast<float>(document[name].number()); };
    const auto* known = std::ranges::find(traits, document["species"].text(), &Traits::name);
    return {.species = known != traits.end() ? static_cast<Species>(known - traits.begin()) : Species::fish,
            .home = sdk::to_vector(document["position"]),
            .color = sdk::to_vector(document["color"]),
            .size = number("size"),
            .speed = number("speed"),
            .roam = number("roam"),
            .glow = number("glow"),
            .pitch_hz = document["pitch"].number(),
            .seed = static_cast<float>(evidence::field_id(key) * 2654435761U >> 8U) / (1U << 24U)};
}

evidence::Claim claim_of(const Body& body, double swum_s, float signal) {
    const Traits& kind = traits.at(static_cast<std::size_t>(body.species));
    // Fish set off together, so that they school.
    const double start =
        body.species == Species::fish || body.species == Species::ray ? 0.5 * body.seed - 0.6 : turn * body.seed;
    const double angle = start + swum_s * kind.pace / 2;
    const glm::quat bearing = bearing_at(body, angle);
    const auto stroke = static_cast<float>(turn * std::fmod(swum_s * kind.strokes_hz + body.seed, 1));
    return {.encoding = evidence::Encoding::distance,
            .center = kind.pace > 0 ? place_at(body, angle) : body.home,
            .size = body.size * kind.box,
            .rotation = {bearing.x, bearing.y, bearing.z, bearing.w},
            .color = body.color,
            .distance = {.blend = body.size * kind.blend,
                         .shape = static_cast<int>(body.species),
                         .values = {body.size, stroke, body.seed, 0, body.glow * signal}}};
}

void stock(core::Documents& documents) {
    const auto add = [&](const char* species, const std::string& label, glm::vec3 home, glm::vec3 color, double size,
                         double roam, double pitch_hz) {
        documents.put("body/" + label, {{"label", label},
                                        {"species", species},
                                        {"position", sdk::to_value(home)},
                                        {"color", sdk::to_value(color)},
                                        {"size", size},
                                        {"roam", roam},
                                        {"pitch", pitch_hz}});
    };
    // The pitches are of one pentatonic scale, so any may sound together.
    const glm::vec3 orange(1, 0.13, 0.003);
    const glm::vec3 gold(1, 0.5, 0.005);
    const glm::vec3 stone(0.17, 0.16, 0.2);
    const glm::vec3 olive(0.25, 0.45, 0.04);
    add("ray", "Manta", {1.6, 2.9, -4.2}, {0.01, 0.02, 0.05}, 1.55, 3, 110);
    add("fish", "Ember", {-0.5, 0.62, 4.2}, orange, 0.6, 1.6, 440);
    add("fish", "Cinder", {-0.9, 1.6, 2.2}, orange, 0.42, 1.6, 495);
    add("fish", "Saffron", {3.6, 1.55, -0.2}, gold, 0.32, 2.2, 660);
    add("fish", "Honey", {4.3, 2.0, -1.0}, gold, 0.28, 2.2, 742.5);
    add("fish", "Amber", {2.6, 1.3, 0.6}, gold, 0.28, 2.2, 880);
    add("fish", "Maize", {5.1, 1.0, -1.3}, gold, 0.26, 2.2, 990);
    add("jelly", "Lantern", {-3.2, 2.1, 0.6}, {1, 0.08, 0.35}, 0.85, 0.3, 330);
    add("jelly", "Wisp", {-5.6, 2.9, -1.5}, {0.4, 0.1, 1}, 0.65, 0.4, 275);
    add("jelly", "Moon", {4.5, 2.5, 0.6}, {1, 0.35, 0.05}, 0.55, 0.4, 371.25);
    add("drop", "Pearl", {0.9, 0.95, 1.6}, {0.02, 1, 0.6}, 0.6, 0.3, 220);
    add("drop", "Opal", {1.0, 1.0, 1.6}, {0.05, 0.25, 1}, 0.5, 0.4, 247.5);
    add("drop", "Dew", {1.0, 1.1, 1.6}, {1, 0.1, 0.7}, 0.36, 0.5, 550);
    add("rock", "Cairn", {-4.6, 0.1, 2.0}, stone, 1.35, 0, 55);
    add("rock", "Step", {-3.1, -0.1, 3.6}, stone, 0.7, 0, 82.5);
    add("rock", "Ledge", {4.3, 0, 2.4}, stone, 1.15, 0, 73.3);
    add("rock", "Tor", {-7, 0.4, -8}, stone, 2.8, 0, 55);
    add("rock", "Ridge", {9, 0.3, -7}, stone, 3, 0, 61.9);
    add("anemone", "Aster", {2.5, 0.3, 4.6}, {1, 0.05, 0.2}, 0.75, 0, 660);
    add("anemone", "Iris", {-4.2, 1.15, 2.4}, {0.08, 1, 0.3}, 0.55, 0, 550);
    add("kelp", "Tangle", {7.2, 2.6, -1.2}, olive, 1, 0, 137.5);
    add("kelp", "Wrack", {-7.0, 2.2, 0}, olive, 0.85, 0, 165);
    documents.put("camera", {{"pitch", 7}, {"distance", 10}});
}

}  // namespace fieldloom::aquarium
