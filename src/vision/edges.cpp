#include "fieldloom/vision/edges.hpp"

#include <algorithm>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>
#include <optional>

namespace fieldloom::vision {
namespace {

constexpr double narrowest_cell_px = 2.5;
constexpr double widest_reach_px = 3;
/// The detector is seldom further off than this, and a shadow or a smear on an edge can be.
constexpr double most_shift_px = 0.35;

double brightness(GrayView picture, glm::dvec2 at) {
    const glm::dvec2 inside = glm::clamp(at - 0.5, glm::dvec2(0), glm::dvec2(picture.width, picture.height) - 1.001);
    const glm::ivec2 whole(inside);
    const glm::dvec2 part = inside - glm::dvec2(whole);
    const std::uint8_t* upper = picture.pixels + static_cast<std::ptrdiff_t>(whole.y) * picture.stride + whole.x;
    const std::uint8_t* lower = upper + picture.stride;
    return glm::mix(glm::mix<double>(upper[0], upper[1], part.x), glm::mix<double>(lower[0], lower[1], part.x), part.y);
}

/// The line of a stretch of edge, in homogeneous form. At each point along it, the edge lies as far from the middle as
/// the mean across it lies from half way between black and white.
std::optional<glm::dvec3> fit_edge(GrayView picture, glm::dvec2 from, glm::dvec2 to, double reach_px) {
    constexpr int across = 8;
    const glm::dvec2 along = glm::normalize(to - from);
    const glm::dvec2 out(-along.y, along.x);
    const glm::dvec2 middle = (from + to) / 2.0;
    const double half_px = glm::distance(from, to) / 2 - reach_px;
    const int steps = std::min(static_cast<int>(half_px), 40);
    double contrast = 0;
    double offset = 0;
    double slope = 0;
    double spread = 0;
    for (int step = -steps; step <= steps; ++step) {
        const double place = half_px * step / steps;
        const auto level = [&](double away) { return brightness(picture, middle + along * place + out * away); };
        const double black = level(-reach_px);
        const double white = level(reach_px);
        double excess = 0;
        for (int point = 1; point < across; ++point) {
            excess += (level(reach_px * (2.0 * point / across - 1)) - (black + white) / 2) * 2 * reach_px / across;
        }
        contrast += white - black;
        offset -= excess;
        slope -= excess * place;
        spread += (white - black) * place * place;
    }
    if (contrast <= 0 || spread <= 0) return std::nullopt;
    const glm::dvec2 point = middle + out * offset / contrast;
    return glm::cross(glm::dvec3(point, 1), glm::dvec3(along + out * slope / spread, 0));
}

}  // namespace

void sharpen_corners(GrayView picture, Marker& marker) {
    const std::array<glm::dvec2, 4> rough = marker.corners;
    std::array<glm::dvec3, 4> edges{};
    for (std::size_t edge = 0; edge < 4; ++edge) {
        const glm::dvec2 from = rough[edge];
        const glm::dvec2 along = glm::normalize(rough[(edge + 1) % 4] - from);
        const double cell_px = glm::dot(from - rough[(edge + 2) % 4], {-along.y, along.x}) / MarkerFinder::cells_a_side;
        if (cell_px < narrowest_cell_px) return;
        const auto line = fit_edge(picture, from, rough[(edge + 1) % 4], std::min(cell_px / 2, widest_reach_px));
        if (!line) return;
        edges[edge] = *line;
    }
    for (std::size_t corner = 0; corner < 4; ++corner) {
        const glm::dvec3 crossing = glm::cross(edges[corner], edges[(corner + 3) % 4]);
        const glm::dvec2 shift = glm::dvec2(crossing) / crossing.z - rough[corner];
        marker.corners[corner] += shift / std::max(1.0, glm::length(shift) / most_shift_px);
    }
}

}  // namespace fieldloom::vision
