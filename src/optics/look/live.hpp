#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <span>
#include <vector>

#include "fieldloom/optics/look/eye.hpp"
#include "fieldloom/optics/packing.hpp"

// How a world reaches the renderer. Every curved claim names the same two resources of words: a world as its resource,
// and a look as its `distance.texture`. Each ends in a note for the lowering's own C++.
namespace fieldloom::optics {

/// The `distance.shape` of a claim that asks for it. Its `distance.texture` is the world with no media.
enum class Diagnostic { none, paths, normals, depth, steps, media, straight, risk };

constexpr std::string_view sky_claim_id = "optics/sky";

/// Places among the `distance.values` of curved claims.
constexpr std::size_t scale_value = 0;    ///< Of all: the engine's lengths in one of the world's.
constexpr std::size_t portals_value = 1;  ///< Of the sky's: 1 if the camera has come through an odd number.

/// Where probes found something that a coarse pass may miss, with its risk times its confidence.
struct LiveSeed {
    glm::vec3 point{0};
    float risk = 0;
};

/// The `distance.texture` of a claim with this id is that many seeds, in the engine's axes. They only order tiles.
constexpr std::string_view probes_claim_id = "optics/probes";
constexpr std::size_t most_live_seeds = 4096;

struct WorldNote {
    std::array<std::uint32_t, 8> specialisation{};
};

struct alignas(16) LookNote {
    Spacetime spacetime;
    Observer observer = Observer::zero_angular_momentum;
    glm::dvec3 velocity{0};      ///< As Camera::velocity, for a moving observer.
    double distance = 1;         ///< From the scene's camera to what it looks at.
    std::uint32_t features = 0;  ///< As features_of() gives them.

    Camera camera(glm::dvec3 position, glm::dvec3 look_at, glm::dvec3 up, double fov_degrees) const {
        return {position, look_at, up, fov_degrees, observer, velocity};
    }
};

template <class Note>
std::vector<std::byte> with_note(std::span<const std::uint32_t> words, const Note& note) {
    const auto* first = reinterpret_cast<const std::byte*>(&note);
    std::vector<std::byte> payload(std::as_bytes(words).begin(), std::as_bytes(words).end());
    std::copy(first, first + sizeof note, std::back_inserter(payload));
    return payload;
}

template <class Note>
Note note_of(std::span<const std::byte> payload) {
    Note note;
    if (payload.size() >= sizeof note) std::memcpy(&note, payload.last(sizeof note).data(), sizeof note);
    return note;
}

inline WorldNote note_for(const PackedWorld& world) {
    WorldNote note;
    std::copy(world.specialisation.begin(), world.specialisation.end(), note.specialisation.begin());
    return note;
}

/// For a kernel that includes shaders/seeing.glsl.
inline std::vector<std::uint32_t> constants_for(const WorldNote& note, std::uint32_t look_features) {
    std::vector<std::uint32_t> constants(note.specialisation.begin(), note.specialisation.end());
    constants.push_back(look_features);
    return constants;
}

}  // namespace fieldloom::optics
