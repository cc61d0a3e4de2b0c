#include "fieldloom/fusion/fuser.hpp"

#include <algorithm>
#include <glm/common.hpp>

#include "fieldloom/fusion/surfaces.hpp"
#include "fieldloom/fusion/talkers.hpp"

namespace fieldloom::fusion {
namespace {

constexpr std::size_t steps_between_surfaces = 4;
constexpr double volume_cells = 16'000;

Finding finding_of(const Eye& eye) {
    const vision::Camera& camera = eye.camera();
    const double focal_px = camera.lens.terms[vision::Lens::focal_px];
    const double error_m = glm::length(camera.position) * camera.error_px / focal_px;
    Finding finding{.id = "camera-" + eye.name(),
                    .kind = Kind::camera,
                    .place = {camera.position, glm::dmat3(error_m * error_m)},
                    .valid_until_s = eye.observed_s() + evidence_lasts_s,
                    .support = {eye.support(Cue::picture), eye.support(Cue::features)},
                    .axes = camera.axes,
                    .size = glm::dvec2(camera.lens.size) / focal_px};
    for (const vision::Feature& feature : eye.tracker().features()) {
        finding.rays.push_back({camera.position, camera.position + camera.ray(feature.pixel)});
    }
    return finding;
}

}  // namespace

Fuser::Fuser(std::vector<CameraSetup> cameras, double marker_m) : placer_(marker_m) {
    for (CameraSetup& camera : cameras) eyes_.emplace_back(std::move(camera), static_cast<int>(eyes_.size()));
    if (!eyes_.empty()) finder_ = std::make_unique<vision::MarkerFinder>();
}

Ear& Fuser::listen(ListeningSetup setup) {
    stop_listening();
    return *(ear_ = std::make_unique<Ear>(std::move(setup), next_voice_));
}

void Fuser::stop_listening() {
    if (ear_) next_voice_ = ear_->next_voice();
    ear_.reset();
}

void Fuser::add_sensors(Field& field) const {
    for (const Eye& eye : eyes_) {
        if (eye.is_open(field.time_s)) field.findings.push_back(finding_of(eye));
    }
    for (std::size_t microphone = 0; ear_ && microphone < ear_->recorded().size(); ++microphone) {
        const audio::Array& array = ear_->locator().array();
        const Support& support = ear_->recorded()[microphone];
        const double until_s = support.room_time.to_s + evidence_lasts_s;
        if (field.time_s >= until_s) continue;
        field.findings.push_back(
            {.id = "microphone-" + support.sensor,
             .kind = Kind::microphone,
             .place = {array[microphone].position, glm::dmat3(std::pow(array.position_error_m(), 2))},
             .valid_until_s = until_s,
             .support = {support}});
    }
}

void Fuser::add_surfaces(Field& field) {
    std::size_t turn = steps_;
    for (const Finding& marker : field.findings) {
        if (marker.kind != Kind::marker || turn++ % steps_between_surfaces != 0) continue;
        if (auto surface = find_surface(marker, eyes_, *ear_, field.time_s)) surfaces_[marker.id] = *std::move(surface);
    }
    std::erase_if(surfaces_, [&](const auto& entry) { return field.time_s >= entry.second.valid_until_s; });
    for (const auto& [marker, surface] : surfaces_) field.findings.push_back(surface);
}

void Fuser::add_volume(Field& field) {
    const Ear::Voice* newest = nullptr;
    for (const auto& [number, voice] : ear_->voices()) {
        if (newest == nullptr || voice.sighting.time_s > newest->sighting.time_s) newest = &voice;
    }
    if (newest != nullptr && newest->sighting.time_s + evidence_lasts_s > volume_.valid_until_s + 2 * step_s) {
        const core::Box& box = ear_->locator().array().room();
        const glm::dvec3 size = box.size();
        const glm::ivec3 cells = glm::ceil(size / std::cbrt(size.x * size.y * size.z / volume_cells));
        volume_ = {box, cells, ear_->locator().confidence_volume(box, cells), newest->support,
                   newest->sighting.time_s + evidence_lasts_s};
    }
    if (field.time_s < volume_.valid_until_s) field.volume = volume_;
}

Field Fuser::conclude(double time_s) {
    Field field{time_s, placer_.place(eyes_, time_s)};
    if (ear_) {
        add_talkers(ear_->voices(), ear_->locator().array().centre(), time_s, field.findings);
        add_surfaces(field);
        add_volume(field);
    }
    add_sensors(field);
    ++steps_;
    return field;
}

std::optional<std::size_t> best_camera(std::span<const CameraSetup> cameras, glm::dvec3 place) {
    std::optional<std::size_t> best;
    double best_score = 0;
    for (std::size_t index = 0; index < cameras.size(); ++index) {
        const vision::Camera& camera = cameras[index].camera;
        const auto pixel = camera.project(place);
        if (!pixel) continue;
        const glm::dvec2 off = glm::abs(2.0 * *pixel / glm::dvec2(camera.lens.size) - 1.0);
        const double size =
            camera.lens.terms[vision::Lens::focal_px] / camera.lens.size.y / glm::distance(place, camera.position);
        const double score = size * (1 - std::pow(std::max(off.x, off.y), 2));
        if (score > best_score) best_score = score, best = index;
    }
    return best;
}

}  // namespace fieldloom::fusion
