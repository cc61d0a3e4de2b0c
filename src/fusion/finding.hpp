#pragma once

#include <glm/vec2.hpp>
#include <optional>
#include <string>
#include <vector>

#include "fieldloom/core/space/estimate.hpp"
#include "fieldloom/evidence/observation.hpp"

/// What is known of the room, in metres with Z up, on the room's timeline.
namespace fieldloom::fusion {

/// For this long after it was observed, a thing is claimed to be there.
constexpr double evidence_lasts_s = 1;

enum class Cue { picture, features, marker, sound, voice, echo };

/// One sensor's part in a finding.
struct Support {
    Cue cue = Cue::picture;
    std::string sensor;
    std::string calibration;
    evidence::TimeRange room_time;
    evidence::Provenance provenance;

    evidence::Modality modality() const {
        return cue < Cue::sound ? evidence::Modality::picture : evidence::Modality::sound;
    }
};

enum class Kind { camera, microphone, marker, talker, surface, volume };

struct Ray {
    glm::dvec3 from{0};
    glm::dvec3 to{0};
};

struct Material {
    double brightness = 0;     ///< As the cameras show it, from 0 to 1.
    double echo_strength = 0;  ///< See audio::Echo.
};

/// A claim about the room. Its id lasts as long as the thing is followed.
struct Finding {
    std::string id;
    Kind kind = Kind::marker;
    core::Estimate place;
    double valid_until_s = 0;
    std::vector<Support> support;

    /// Of a camera: right, down and ahead. Of a marker or a surface: two along it, and its normal.
    std::optional<glm::dmat3> axes;
    /// Along the first two axes. Of a camera, its picture's at 1 m.
    glm::dvec2 size{0};
    /// A camera's to its features, 1 m long; or those that meet in a marker.
    std::vector<Ray> rays;
    std::optional<Material> material;
    bool is_disputed = false;  ///< The cameras' rays to a marker do not all meet.

    /// What a talker's place was merged from: the marker, the mouth as the marker suggests it, and the voice.
    std::optional<core::Estimate> marker;
    std::optional<core::Estimate> seen;
    std::optional<core::Estimate> heard;
    bool is_speaking = false;
};

/// Where sound has lately come from; see audio::Locator::confidence_volume().
struct Volume {
    core::Box box;
    glm::ivec3 cells{0};
    std::vector<float> confidence;  ///< Empty while nobody is heard.
    std::vector<Support> support;
    double valid_until_s = 0;
};

struct Field {
    double time_s = 0;
    std::vector<Finding> findings;
    Volume volume;
};

}  // namespace fieldloom::fusion
