#include "fieldloom/audio/locate/array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/core/error.hpp"

namespace fieldloom::audio {
namespace {

constexpr double narrowest_m = 0.01;
constexpr double wide_from_m = 0.3;
/// A near talker's curved wavefront fits a few microphones in space worse than the wrong plane wave does.
constexpr double sparse_wide_from_m = 0.14;
constexpr double widest_triangle_m = 1;
/// An array has no extent along an axis where it is this much thinner than along its longest.
constexpr double thin_share = 0.03;
constexpr double reach_m = 2.5;
constexpr double overhead_m = 2;
constexpr std::size_t most_pairs = 66;

}  // namespace

Array::Array(ArraySetup setup) : setup_(std::move(setup)) {
    if (size() < 3 || size() > ArraySetup::most_microphones) {
        throw core::BadInput(fmt::format("an array needs 3 to {} microphones with a position, and this has {}",
                                         ArraySetup::most_microphones, size()));
    }
    measure_shape();
    choose_pairs();
    position_error_m_ = setup_.position_error_m.value_or(std::min(0.01, aperture_m_ / 100));
    room_ = {centre_, centre_};
    for (const ArrayMicrophone& microphone : setup_.microphones) room_.include(microphone.position);
    room_ = setup_.room.value_or(core::Box{room_.low - reach_m, room_.high + reach_m});
}

void Array::measure_shape() {
    for (std::size_t a = 0; a < size(); ++a) {
        centre_ += (*this)[a].position / static_cast<double>(size());
        for (std::size_t b = 0; b < a; ++b) {
            const double apart_m = glm::distance((*this)[a].position, (*this)[b].position);
            if (apart_m < 1e-4) {
                throw core::BadInput(
                    fmt::format("microphones {} and {} have the same position; give each its own", b + 1, a + 1));
            }
            aperture_m_ = std::max(aperture_m_, apart_m);
        }
    }
    if (aperture_m_ < narrowest_m || aperture_m_ > ArraySetup::widest_m) {
        throw core::BadInput(fmt::format("the array is {:.3g} m wide, and must be {} to {}; give positions in metres",
                                         aperture_m_, narrowest_m, ArraySetup::widest_m));
    }
    glm::dmat3 scatter(0);
    for (const ArrayMicrophone& microphone : setup_.microphones) {
        scatter += glm::outerProduct(microphone.position - centre_, microphone.position - centre_);
    }
    const core::Axes shape = core::principal_axes(scatter);
    const auto is_thin = [&](int axis) { return shape.variances[axis] < thin_share * thin_share * shape.variances[0]; };
    if (is_thin(1)) {
        throw core::BadInput(
            "the microphones stand in one line, which cannot tell the directions around that line apart; "
            "move one off the line, or add one");
    }
    if (size() == 3 && aperture_m_ > widest_triangle_m) {
        throw core::BadInput(fmt::format(
            "three microphones {:.1f} m apart can tell neither a place nor a direction; add a fourth, or bring them "
            "within {} m",
            aperture_m_, widest_triangle_m));
    }
    is_flat_ = is_thin(2);
    axes_ = shape.directions;
    const bool is_upright = std::abs(axes_[2].z) < 0.5;
    glm::dvec3 side = is_upright ? glm::dvec3(1e-2, 1e-4, 0) : glm::dvec3(0, 0, centre_.z < overhead_m ? 1e-2 : -1e-2);
    if (setup_.room) side += setup_.room->centre() - centre_;
    if (glm::dot(axes_[2], side) < 0) axes_ = {axes_[0], -axes_[1], -axes_[2]};
}

void Array::choose_pairs() {
    const std::size_t half = size() / 2;
    const std::size_t strides =
        size() * (size() - 1) / 2 <= most_pairs ? half : std::max<std::size_t>(2, most_pairs / size());
    for (std::size_t count = 1; count <= strides; ++count) {
        // A stride of 1 comes first, as it joins all the microphones.
        const std::size_t stride = strides == 1 ? 1 : 1 + (count - 1) * (half - 1) / (strides - 1);
        for (std::size_t a = 0; a < (2 * stride == size() ? half : size()); ++a) {
            pairs_.push_back({a, (a + stride) % size()});
        }
    }
}

bool Array::is_wide() const {
    return aperture_m_ >= (!is_flat_ && size() < 6 ? sparse_wide_from_m : wide_from_m);
}

double Array::lag_s(Pair pair, glm::dvec3 source) const {
    return (glm::distance(source, (*this)[pair.a].position) - glm::distance(source, (*this)[pair.b].position)) /
           sound_m_s();
}

}  // namespace fieldloom::audio
