#include "fieldloom/fusion/marker_placer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <glm/mat2x2.hpp>

#include "fieldloom/vision/board.hpp"

namespace fieldloom::fusion {
namespace {

constexpr double least_error_px = 0.01;
/// Rays that miss by more are of different things, or a camera has been moved.
constexpr double most_miss_px = 8;
constexpr double size_error = 0.03;

/// Where the diagonals cross, which blur and perspective leave in place.
glm::dvec2 centre_of(const vision::Lens& lens, const std::array<glm::dvec2, 4>& corners) {
    const auto ray = [&](std::size_t corner) { return glm::dvec3(lens.undistort(corners[corner]), 1); };
    const glm::dvec3 crossing = glm::cross(glm::cross(ray(0), ray(2)), glm::cross(ray(1), ray(3)));
    const auto [x, y] = vision::through_lens(lens.terms.data(), &crossing.x);
    return {x, y};
}

}  // namespace

void MarkerPlacer::Error::add(double more_squares, double more_freedom) {
    constexpr double kept = 0.99;
    squares = kept * squares + more_squares + more_freedom * least_error_px * least_error_px;
    freedom = kept * freedom + more_freedom;
}

/// However a small square is turned, its longest extent in the picture tells how far away it is.
core::Estimate MarkerPlacer::place_alone(const View& view, double side_m) const {
    const vision::Camera& camera = view.eye->camera();
    const auto ray = [&](std::size_t corner) { return camera.ray(view.corners[corner]); };
    const glm::dvec3 right = (ray(1) - ray(0) + ray(2) - ray(3)) / 2.0;
    const glm::dvec3 top = (ray(3) - ray(0) + ray(2) - ray(1)) / 2.0;
    const double angle =
        std::sqrt(core::principal_axes(glm::outerProduct(right, right) + glm::outerProduct(top, top)).variances.x);
    const double range_m = side_m / angle;
    const double aim = std::hypot(error_.pixels(), camera.error_px) / camera.lens.terms[vision::Lens::focal_px];
    const glm::dvec3 direction = camera.ray(view.centre);
    return {camera.position + direction * range_m,
            core::spindle(direction, range_m * std::hypot(size_error, 2 * aim / angle), range_m * aim)};
}

std::optional<vision::Triangulation> MarkerPlacer::meet(std::span<const View> views,
                                                        std::optional<std::size_t> corner) const {
    std::vector<vision::Sight> sights;
    for (const View& view : views) {
        const vision::Camera& camera = view.eye->camera();
        sights.push_back(
            {&camera, corner ? view.corners[*corner] : view.centre, std::hypot(error_.pixels(), camera.error_px)});
    }
    return vision::triangulate(sights);
}

std::optional<MarkerPlacer::Agreement> MarkerPlacer::agree(std::vector<View> views) const {
    const auto centre = meet(views, std::nullopt);
    if (!centre) return std::nullopt;
    double squares = 0;
    for (const View& view : views) {
        const auto pixel = view.eye->camera().project(centre->place.mean);
        squares += pixel ? std::pow(glm::distance(*pixel, view.centre), 2) : INFINITY;
    }
    if (squares > most_miss_px * most_miss_px) return std::nullopt;
    return Agreement{std::move(views), *centre, squares};
}

void MarkerPlacer::measure(const Agreement& agreement, Finding& finding) {
    const auto& [views, centre, squares] = agreement;
    const double freedom = 2 * static_cast<double>(views.size()) - 3;
    error_.add(squares, freedom);
    // Rays that miss by far more than is usual make this one envelope larger at once.
    finding.place = {centre.place.mean, centre.place.covariance * std::max(1.0, centre.misfit / (4 * freedom))};
    std::array<glm::dvec3, 4> at{};
    for (std::size_t corner = 0; corner < 4; ++corner) at[corner] = meet(views, corner).value_or(centre).place.mean;
    const glm::dvec3 right = at[1] - at[0] + at[2] - at[3];
    const glm::dvec3 normal = glm::cross(at[2] - at[0], at[3] - at[1]);
    if (glm::length(normal) == 0) return;
    const glm::dvec3 top = glm::normalize(glm::cross(normal, right));
    finding.axes = {glm::cross(top, glm::normalize(normal)), top, glm::normalize(normal)};
    finding.size = glm::dvec2(std::sqrt(glm::length(normal) / 2));
}

Finding MarkerPlacer::place(int id, std::vector<View> views) {
    double& side_m = sides_m_.try_emplace(id, marker_m_).first->second;
    Finding finding{.id = fmt::format("tag-{}", id), .size = glm::dvec2(side_m)};
    std::vector<Agreement> agreements;
    if (auto all = agree(views)) agreements.push_back(*std::move(all));
    finding.is_disputed = agreements.empty() && views.size() > 1;
    for (auto moved = views.begin(); finding.is_disputed && moved != views.end(); ++moved) {
        std::vector<View> others(views.begin(), moved);
        others.insert(others.end(), moved + 1, views.end());
        if (auto rest = agree(std::move(others))) agreements.push_back(*std::move(rest));
    }
    if (agreements.size() == 1) {
        measure(agreements.front(), finding);
        side_m = finding.size.x;
        views = std::move(agreements.front().views);
    } else {
        // Nothing tells which camera to believe.
        std::vector<core::Estimate> places;
        places.reserve(views.size());
        for (const Agreement& agreement : agreements) places.push_back(agreement.centre.place);
        for (std::size_t view = 0; agreements.empty() && view < views.size(); ++view) {
            places.push_back(place_alone(views[view], side_m));
        }
        finding.place = core::either(places);
    }
    for (const View& view : views) {
        finding.support.push_back(view.eye->support(*view.seen));
        finding.rays.push_back({view.eye->camera().position, finding.place.mean});
        finding.valid_until_s = std::max(finding.valid_until_s, view.seen->time_s + evidence_lasts_s);
    }
    return finding;
}

std::vector<Finding> MarkerPlacer::place(std::span<const Eye> eyes, double time_s) {
    std::map<int, std::vector<View>> by_id;
    for (const Eye& eye : eyes) {
        for (const auto& [id, seen] : eye.markers()) {
            if (id < vision::first_board_id && time_s < seen.time_s + evidence_lasts_s)
                by_id[id].push_back({&eye, &seen});
        }
    }
    std::vector<Finding> findings;
    for (auto& [id, views] : by_id) {
        std::ranges::stable_sort(views, std::greater(), [](const View& view) { return view.seen->time_s; });
        const double newest_s = views.front().seen->time_s;
        std::erase_if(views, [&](const View& view) { return view.seen->time_s < newest_s - 1.5 * step_s; });
        for (View& view : views) {
            // Shutters are not in step, so each view is carried on to the newest one's moment.
            view.corners = view.seen->marker.corners;
            for (glm::dvec2& corner : view.corners)
                corner += view.seen->pixels_a_second * (newest_s - view.seen->time_s);
            view.centre = centre_of(view.eye->camera().lens, view.corners);
        }
        findings.push_back(place(id, std::move(views)));
    }
    return findings;
}

}  // namespace fieldloom::fusion
