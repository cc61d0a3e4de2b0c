#include "fieldloom/audio/locate/locator.hpp"

#include <glm/trigonometric.hpp>

#include "fieldloom/audio/locate/cell_power.hpp"

namespace fieldloom::audio {
namespace {

/// A place is stated only if it is known to this share of its distance, or of the array's radius.
constexpr double most_range_error = 0.1;

double frame_s(const Array& array) {
    return array.is_wide() ? std::max(0.064, 4 * array.aperture_m() / array.sound_m_s()) : 0.032;
}

}  // namespace

Locator::Locator(Array array, int sample_rate)
    : array_(std::move(array)),
      onsets_(array_, sample_rate, frame_s(array_)),
      search_(array_.is_wide() ? search_places(array_, onsets_) : search_directions(array_, onsets_)) {}

std::vector<Sighting> Locator::hear(std::span<const std::span<const float>> channels) {
    for (std::size_t microphone = 0; microphone < array_.size(); ++microphone) {
        onsets_.append(microphone, channels[microphone]);
    }
    std::vector<Sighting> sightings;
    while (onsets_.next()) {
        search_->take(onsets_, votes_);
        const double end_s = static_cast<double>(steps_ + 1) * step_s;
        if (onsets_.time_s() < end_s) continue;
        for (const SourceTracker::Heard& heard : tracker_.step(end_s, votes_)) {
            sightings.push_back(describe(heard, array_.is_wide() ? votes_.back().time_s : end_s - step_s / 2));
        }
        votes_.clear();
        ++steps_;
    }
    return sightings;
}

Sighting Locator::describe(const SourceTracker::Heard& heard, double time_s) const {
    const SourceTracker::Peak& peak = heard.peak;
    Sighting sighting{.time_s = time_s,
                      .source = heard.source,
                      .confidence = peak.confidence(),
                      .weight = peak.fresh_weight,
                      .is_sure = heard.is_sure};
    if (array_.is_wide()) {
        const glm::dvec3 way = peak.place - array_.centre();
        sighting.direction = way / (glm::length(way) + 1e-12);
        sighting.place = {peak.place, place_covariance(array_, peak.place)};
        const double worst_m = std::sqrt(core::principal_axes(sighting.place.covariance).variances.x);
        sighting.has_range = worst_m < most_range_error * std::max({glm::length(way), array_.aperture_m() / 2, 1.0});
        return sighting;
    }
    glm::dvec3 along = peak.place;
    const double error = (0.4 + 0.3 / std::sqrt(peak.evidence)) / std::sqrt(peak.precision[0][0]);
    if (array_.is_flat()) along.z = std::sqrt(std::max(0.0, 1 - glm::dot(along, along)));
    sighting.direction = glm::normalize(array_.axes() * along);
    sighting.place = {array_.centre() + usual_range_m * sighting.direction,
                      core::spindle(sighting.direction, usual_range_m, usual_range_m * error)};
    if (array_.is_flat()) {
        // Near the array's plane, a small error in the lags is a large one in elevation.
        const glm::dvec3 upwards = array_.axes()[2] - sighting.direction * along.z;
        const double tilt_m = usual_range_m * error / std::max(along.z, std::sqrt(error));
        sighting.place.covariance += glm::outerProduct(upwards, upwards) * tilt_m * tilt_m;
    }
    return sighting;
}

std::vector<float> Locator::confidence_volume(const core::Box& box, glm::ivec3 cells) const {
    CellPower power(array_);
    power.read(recent());
    const glm::dvec3 cell = box.size() / glm::dvec3(cells);
    std::vector<float> volume;
    for (int z = 0; z < cells.z; ++z) {
        for (int y = 0; y < cells.y; ++y) {
            for (int x = 0; x < cells.x; ++x) {
                volume.push_back(power(box.low + (glm::dvec3(x, y, z) + 0.5) * cell, glm::length(cell) / 2));
            }
        }
    }
    const float ordinary = quantile(volume, 0.5);
    const float span = std::max(std::ranges::max(volume) - ordinary, 1e-3F);
    for (float& value : volume) value = std::max(0.0F, value - ordinary) / span;
    return volume;
}

double azimuth_degrees(glm::dvec3 direction) {
    return std::fmod(glm::degrees(std::atan2(direction.y, direction.x)) + 360, 360);
}

double elevation_degrees(glm::dvec3 direction) {
    return glm::degrees(std::atan2(direction.z, std::hypot(direction.x, direction.y)));
}

}  // namespace fieldloom::audio
