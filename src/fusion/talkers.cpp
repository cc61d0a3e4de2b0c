#include "fieldloom/fusion/talkers.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fieldloom::fusion {
namespace {

/// A marker is worn on the chest or a hat, so the mouth is about this far from it, mostly up or down.
constexpr double beside_mouth_m = 0.08;
constexpr double below_mouth_m = 0.15;
/// The 99th percentile of chi-square with three degrees of freedom.
constexpr double most_disagreement = 11.34;
constexpr double speaking_s = 0.5;

core::Estimate mouth_by(const Finding& marker) {
    return {marker.place.mean, marker.place.covariance + core::spindle({0, 0, 1}, below_mouth_m, beside_mouth_m)};
}

/// A direction alone is an envelope that widens with distance, so it is taken at the distance of what it may be.
core::Estimate voice_near(const audio::Sighting& voice, glm::dvec3 array_centre, glm::dvec3 place) {
    if (voice.has_range) return voice.place;
    const double scale = glm::distance(place, array_centre) / glm::distance(voice.place.mean, array_centre);
    return {array_centre + (voice.place.mean - array_centre) * scale, voice.place.covariance * scale * scale};
}

void give_voice(Finding& talker, const Ear::Voice& voice, double time_s) {
    talker.kind = Kind::talker;
    talker.is_speaking = time_s < voice.sighting.time_s + speaking_s;
    talker.support.insert(talker.support.end(), voice.support.begin(), voice.support.end());
    const double until_s = voice.sighting.time_s + evidence_lasts_s;
    talker.valid_until_s = talker.marker ? std::min(talker.valid_until_s, until_s) : until_s;
}

}  // namespace

void add_talkers(const std::map<int, Ear::Voice>& voices, glm::dvec3 array_centre, double time_s,
                 std::vector<Finding>& findings) {
    struct Match {
        double disagreement = 0;
        const Ear::Voice* voice = nullptr;
        Finding* marker = nullptr;
        core::Estimate heard;
    };
    std::vector<Match> matches;
    std::vector<const Ear::Voice*> unseen;
    for (const auto& [number, voice] : voices) {
        if (time_s >= voice.sighting.time_s + evidence_lasts_s) continue;
        unseen.push_back(&voice);
        for (Finding& marker : findings) {
            if (marker.kind != Kind::marker) continue;
            if (glm::dot(marker.place.mean - array_centre, voice.sighting.direction) <= 0 && !voice.sighting.has_range)
                continue;
            const core::Estimate heard = voice_near(voice.sighting, array_centre, marker.place.mean);
            matches.push_back({core::disagreement(mouth_by(marker), heard), &voice, &marker, heard});
        }
    }
    std::ranges::stable_sort(matches, {}, &Match::disagreement);
    for (const auto& [disagreement, voice, marker, heard] : matches) {
        if (!(disagreement < most_disagreement) || marker->marker || std::erase(unseen, voice) == 0) continue;
        marker->marker = marker->place;
        marker->seen = mouth_by(*marker);
        marker->heard = heard;
        marker->place = core::merge(*marker->seen, heard);
        give_voice(*marker, *voice, time_s);
    }
    for (const Ear::Voice* voice : unseen) {
        const core::Estimate& place = voice->sighting.place;
        findings.push_back({.id = fmt::format("voice-{}", voice->sighting.source), .place = place, .heard = place});
        give_voice(findings.back(), *voice, time_s);
    }
}

}  // namespace fieldloom::fusion
