#pragma once

#include <memory>
#include <vector>

#include "fieldloom/audio/locate/correlations.hpp"
#include "fieldloom/audio/locate/onsets.hpp"

namespace fieldloom::audio {

/// How far a source is taken to be where the array cannot tell.
constexpr double usual_range_m = 1.5;

/// One peak of the steered response power (SRP-PHAT; DiBiase, 2000) of a moment of sound.
struct Vote {
    double time_s = 0;
    /// For a wide array, in metres. For a small one, the unit vector toward the source along the array's axes, of
    /// which a flat array gives only the first two.
    glm::dvec3 place{0};
    glm::dmat3 precision{1};  ///< The inverse covariance of the kernel that it adds to the density of votes.
    double weight = 0;
    double evidence = 0;  ///< Votes that agree make a source once this adds up to 1.
};

/// Turns frames into votes.
class Search {
public:
    virtual ~Search() = default;

    /// Takes the current frame, and may add votes.
    virtual void take(const Onsets& frame, std::vector<Vote>& votes) = 0;
    /// The correlations of the last few seconds together. Only their shape has a meaning.
    virtual const Correlations& recent() const = 0;
};

/// For a small array: a vote for each frame and band. The array must outlive it.
std::unique_ptr<Search> search_directions(const Array& array, const Onsets& onsets);

/// For a wide array: a few votes each quarter of a second. The array must outlive it.
std::unique_ptr<Search> search_places(const Array& array, const Onsets& onsets);

/// How a wide array's own errors show at a place.
glm::dmat3 place_covariance(const Array& array, glm::dvec3 place);

/// Whether a wide array would hear a place if most of its microphones took a source's direct sound, and the rest an
/// echo.
bool may_echo(const Array& array, glm::dvec3 place, glm::dvec3 source);

}  // namespace fieldloom::audio
