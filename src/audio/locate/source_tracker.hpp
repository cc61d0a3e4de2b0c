#pragma once

#include <vector>

#include "fieldloom/audio/locate/search.hpp"

namespace fieldloom::audio {

/// Finds the peaks of the density of recent votes, by mean shift (Comaniciu, Ramesh and Meer, 2001), and gives each
/// the number that it had before.
class SourceTracker {
public:
    struct Peak {
        glm::dvec3 place{0};
        glm::dmat3 precision{0};  ///< Of its votes' kernels.
        double weight = 0;        ///< Older votes count for less.
        double fresh_weight = 0;  ///< Of this step's votes alone.
        double evidence = 0;
        double contrast = 0;  ///< Its density over that around it.

        /// From 0 to 1.
        double confidence() const;
    };
    struct Heard {
        int source = 0;
        Peak peak;
        bool is_sure = false;  ///< The source has at some time stood out beyond doubt, and is no other's echo.
    };

    /// The array must outlive it.
    explicit SourceTracker(const Array& array) : array_(array) {}

    /// Takes the votes since the last step, and gives the sources that they belong to, strongest first.
    std::vector<Heard> step(double time_s, std::span<const Vote> fresh);

private:
    struct Track {
        int source = 0;
        glm::dvec3 place{0};
        double heard_s = 0;
        double weight = 0;
        bool is_sure = false;
        // Over all the steps in which it was heard.
        double steps = 0;
        double steps_outdone = 0;
        double steps_echoing = 0;  ///< Just after a source of which it may be an echo.
        double confidence_sum = 0;

        bool is_echo() const;
    };
    struct Kept {
        Vote vote;
        double reach = 0;  ///< The square of how far its kernel counts, along its longest axis.
        double weight = 0;
        bool is_fresh = true;
    };

    Peak measure(glm::dvec3 place) const;
    double contrast_of(const Peak& peak) const;
    Peak climb(glm::dvec3 place, std::span<const Peak> found) const;
    std::vector<Peak> fresh_peaks(std::span<const Vote> fresh) const;
    Track* track_for(const Peak& peak, double time_s);

    const Array& array_;
    std::vector<Kept> votes_;
    std::vector<Track> tracks_;
    int next_source_ = 0;
};

}  // namespace fieldloom::audio
