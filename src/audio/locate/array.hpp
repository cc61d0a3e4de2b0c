#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fieldloom/audio/acoustics.hpp"
#include "fieldloom/core/space/estimate.hpp"

namespace fieldloom::audio {

struct ArrayMicrophone {
    glm::dvec3 position{0};
    double delay_s = 0;  ///< How late its channel runs for reasons other than the sound's way through the air.
};

struct ArraySetup {
    static constexpr std::size_t most_microphones = 64;
    static constexpr double widest_m = 40;
    static constexpr double longest_delay_s = 1;

    std::vector<ArrayMicrophone> microphones;
    double sound_m_s = speed_of_sound_m_s;
    /// One standard deviation of each coordinate of a position. Empty for 1 cm, or less on a small array.
    std::optional<double> position_error_m;
    std::optional<core::Box> room;  ///< Where to look. Empty for within 2.5 m of the microphones.
};

/// Microphones at known places, on one clock.
class Array {
public:
    /// A pair's lag is when a sound reaches `a`, less when it reaches `b`.
    struct Pair {
        std::size_t a = 0;
        std::size_t b = 0;
    };

    /// Throws core::BadInput, saying what to do, if no direction could be told with them.
    explicit Array(ArraySetup setup);

    std::size_t size() const { return setup_.microphones.size(); }
    const ArrayMicrophone& operator[](std::size_t microphone) const { return setup_.microphones[microphone]; }
    /// All of them, or of a large array a sample in which each microphone stands equally often.
    std::span<const Pair> pairs() const { return pairs_; }

    double sound_m_s() const { return setup_.sound_m_s; }
    double position_error_m() const { return position_error_m_; }
    glm::dvec3 centre() const { return centre_; }
    double aperture_m() const { return aperture_m_; }
    const core::Box& room() const { return room_; }

    /// Whether wavefronts curve across it, so that it tells places and not only directions.
    bool is_wide() const;
    /// A flat array cannot tell its two sides apart.
    bool is_flat() const { return is_flat_; }
    /// The third is normal to the array, on the side where sources are taken to be: toward the room's middle. Without
    /// a room that is up, or down from 2 m or higher, or for an upright array +X, or else +Y.
    const glm::dmat3& axes() const { return axes_; }

    double lag_s(Pair pair, glm::dvec3 source) const;

private:
    void measure_shape();
    void choose_pairs();

    ArraySetup setup_;
    std::vector<Pair> pairs_;
    glm::dvec3 centre_{0};
    glm::dmat3 axes_{1};
    core::Box room_;
    double aperture_m_ = 0;
    double position_error_m_ = 0;
    bool is_flat_ = false;
};

}  // namespace fieldloom::audio
