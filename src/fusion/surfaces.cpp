#include "fieldloom/fusion/surfaces.hpp"

#include <algorithm>
#include <numeric>

#include "fieldloom/audio/locate/echo.hpp"

namespace fieldloom::fusion {
namespace {

constexpr double reach_m = 2;
constexpr double most_tilt = 0.04;  ///< Of the plane that a marker's corners give, in radians.
constexpr float least_likeness = 0.85F;
constexpr std::size_t fewest_features = 6;
constexpr double flatness_m = 0.015;
constexpr int side = 9;

using Patch = std::array<float, side * side>;

struct OnPlane {
    glm::dvec3 place{0};
    float brightness = 0;
};

/// What a camera shows of a square in the plane, whose points lie `steps` apart.
std::optional<Patch> patch_of(const Eye& eye, glm::dvec3 centre, const std::array<glm::dvec3, 2>& steps) {
    const auto middle = eye.camera().project(centre);
    const auto across = eye.camera().project(centre + steps[0]);
    const auto down = eye.camera().project(centre + steps[1]);
    const vision::Plane& picture = eye.tracker().half_picture();
    if (!middle || !across || !down || !picture.holds(*middle / 2.0, side)) return std::nullopt;
    Patch patch;
    for (int point = 0; point < side * side; ++point) {
        const glm::dvec2 step(glm::ivec2(point % side - side / 2, point / side - side / 2));
        patch[point] = picture.sample((*middle + step.x * (*across - *middle) + step.y * (*down - *middle)) / 2.0);
    }
    return patch;
}

/// Slides a feature along its ray, near the plane, to where the other camera shows the same.
std::optional<OnPlane> match(const Eye& eye, glm::dvec2 pixel, const Eye& other, const Finding& marker) {
    const glm::dmat3& axes = *marker.axes;
    const vision::Camera& camera = eye.camera();
    const glm::dvec3 ray = camera.ray(pixel);
    const double slant = -glm::dot(ray, axes[2]);
    const double range_m = glm::dot(camera.position - marker.place.mean, axes[2]) / slant;
    const double aside_m = glm::distance(camera.position + ray * range_m, marker.place.mean);
    if (slant < 0.2 || range_m < 0 || aside_m > reach_m || aside_m < marker.size.x) return std::nullopt;
    const double pixel_m = 2 * range_m / camera.lens.terms[vision::Lens::focal_px];
    const std::array steps{axes[0] * pixel_m / std::sqrt(slant), axes[1] * pixel_m / std::sqrt(slant)};
    const auto own = patch_of(eye, camera.position + ray * range_m, steps);
    if (!own) return std::nullopt;
    float best = least_likeness;
    std::optional<OnPlane> found;
    const int tries = static_cast<int>((0.01 + most_tilt * aside_m) / slant / (pixel_m / 2));
    for (int step = -tries; step <= tries; ++step) {
        const glm::dvec3 place = camera.position + ray * (range_m + step * pixel_m / 2);
        const auto theirs = patch_of(other, place, steps);
        const float alike = theirs ? vision::likeness(*own, *theirs) : 0;
        if (alike > best) best = alike, found = {place, std::reduce(own->begin(), own->end()) / own->size()};
    }
    return found;
}

/// Fits a plane through the marker, leaving out the worst point until the rest are flat.
glm::dvec3 fit_normal(std::vector<OnPlane>& points, const Finding& marker) {
    const glm::dmat3& axes = *marker.axes;
    glm::dvec3 normal = axes[2];
    while (!points.empty()) {
        glm::dmat3 scatter = core::spindle(axes[2], 0, marker.size.x);
        for (const OnPlane& point : points) {
            scatter += glm::outerProduct(point.place - marker.place.mean, point.place - marker.place.mean);
        }
        normal = core::principal_axes(scatter).directions[2];
        const auto off_m = [&](const OnPlane& point) {
            return std::abs(glm::dot(point.place - marker.place.mean, normal));
        };
        const auto worst = std::ranges::max_element(points, {}, off_m);
        if (off_m(*worst) < flatness_m) break;
        points.erase(worst);
    }
    return glm::dot(normal, axes[2]) < 0 ? -normal : normal;
}

Finding surface_through(const Finding& marker, glm::dvec3 normal, std::span<const OnPlane> points) {
    const glm::dvec3 top = glm::normalize(glm::cross(normal, (*marker.axes)[0]));
    const glm::dmat3 axes(glm::cross(top, normal), top, normal);
    core::Box extent;
    double brightness = 0;
    for (const OnPlane& point : points) {
        extent.include((point.place - marker.place.mean) * axes);
        brightness += point.brightness / 255.0 / static_cast<double>(points.size());
    }
    const glm::dvec3 centre = marker.place.mean + axes * glm::dvec3(glm::dvec2(extent.centre()), 0);
    return {.id = "surface-" + marker.id,
            .kind = Kind::surface,
            .place = {centre, marker.place.covariance + glm::dmat3(flatness_m * flatness_m / 9)},
            .valid_until_s = marker.valid_until_s,
            .support = marker.support,
            .axes = axes,
            .size = extent.size(),
            .material = Material{.brightness = brightness}};
}

}  // namespace

std::optional<Finding> find_surface(const Finding& marker, std::span<const Eye> eyes, const Ear& ear, double time_s) {
    if (!marker.axes || ear.voices().empty() || !ear.locator().array().is_wide()) return std::nullopt;
    std::vector<const Eye*> witnesses;
    for (const Eye& eye : eyes) {
        if (std::ranges::count(marker.support, eye.name(), &Support::sensor) > 0) witnesses.push_back(&eye);
    }
    std::vector<OnPlane> points;
    for (std::size_t index = 0; index < witnesses.size(); ++index) {
        const Eye& other = *witnesses[(index + 1) % witnesses.size()];
        for (const vision::Feature& feature : witnesses[index]->tracker().features()) {
            if (const auto point = match(*witnesses[index], feature.pixel, other, marker)) points.push_back(*point);
        }
    }
    const glm::dvec3 normal = fit_normal(points, marker);
    if (points.size() < fewest_features) return std::nullopt;
    for (const auto& [number, voice] : ear.voices()) {
        const double until_s = voice.sighting.time_s + evidence_lasts_s;
        if (!voice.sighting.has_range || time_s >= until_s) continue;
        const auto echo = audio::find_echo(ear.locator().array(), ear.locator().recent(), voice.sighting.place.mean,
                                           {marker.place.mean, normal});
        if (!echo) continue;
        Finding surface = surface_through(marker, normal, points);
        surface.material->echo_strength = echo->strength;
        surface.valid_until_s = std::min(surface.valid_until_s, until_s);
        for (const Eye* eye : witnesses) surface.support.push_back(eye->support(Cue::features));
        for (const Support& support : voice.support) surface.support.emplace_back(support).cue = Cue::echo;
        return surface;
    }
    return std::nullopt;
}

}  // namespace fieldloom::fusion
