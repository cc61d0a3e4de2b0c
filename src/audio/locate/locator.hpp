#pragma once

#include <memory>
#include <vector>

#include "fieldloom/audio/locate/source_tracker.hpp"

namespace fieldloom::audio {

/// A source that sounded during one step.
struct Sighting {
    double time_s = 0;              ///< From the first sample.
    int source = 0;                 ///< The same for as long as it keeps its place, or moves slowly while it sounds.
    glm::dvec3 direction{1, 0, 0};  ///< A unit vector from the array's centre.
    /// A small array cannot tell how far: its envelope is a spindle along the direction.
    core::Estimate place;
    bool has_range = false;
    double confidence = 0;  ///< From 0 to 1.
    double weight = 0;      ///< How much of the step's sound came from it, in no unit.
    bool is_sure = false;   ///< False until it has stood out from noise, and once it proves to be an echo.
};

/// Tells where sound comes from, as it arrives. Its memory is bounded. One thread at a time.
class Locator {
public:
    static constexpr double step_s = 0.1;
    static constexpr int lowest_rate = 8000;

    Locator(Array array, int sample_rate);
    Locator(const Locator&) = delete;
    Locator& operator=(const Locator&) = delete;

    const Array& array() const { return array_; }

    /// Takes equally many samples for each microphone, with zeros for a gap, and gives what the steps that they
    /// complete heard.
    std::vector<Sighting> hear(std::span<const std::span<const float>> channels);

    /// See Search::recent().
    const Correlations& recent() const { return search_->recent(); }
    /// The steered response power of the last few seconds in each cell of a box, from 0 for an ordinary cell to 1 for
    /// the best. X runs fastest, then Y.
    std::vector<float> confidence_volume(const core::Box& box, glm::ivec3 cells) const;

private:
    Sighting describe(const SourceTracker::Heard& heard, double time_s) const;

    Array array_;
    Onsets onsets_;
    std::unique_ptr<Search> search_;
    SourceTracker tracker_{array_};
    std::vector<Vote> votes_;
    std::int64_t steps_ = 0;
};

/// Counter-clockwise from +X, from 0 up to 360.
double azimuth_degrees(glm::dvec3 direction);
/// Up from the XY plane.
double elevation_degrees(glm::dvec3 direction);

}  // namespace fieldloom::audio
