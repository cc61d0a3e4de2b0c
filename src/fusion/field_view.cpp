#include "fieldloom/fusion/field_view.hpp"

#include "fieldloom/evidence/axes.hpp"
#include "fieldloom/fusion/inspect.hpp"

namespace fieldloom::fusion {
namespace {

constexpr glm::vec3 sight{0.15F, 0.55F, 1};
constexpr glm::vec3 hearing{1, 0.4F, 0.08F};
constexpr glm::vec3 agreed{0.25F, 1, 0.4F};
constexpr glm::vec3 paper{0.9F};
/// Many cells are a little better than most. They would be a haze, and a slow one to draw.
constexpr float least_shown = 0.45F;
constexpr double line_m = 0.008;
constexpr double hair_m = 0.003;

void add_frame(Figure& figure, glm::dvec3 centre, glm::dvec3 across, glm::dvec3 along, glm::vec3 color) {
    for (const double side : {-1, 1}) {
        figure.add_rod(centre + side * across - along, centre + side * across + along, line_m, color);
        figure.add_rod(centre + side * along - across, centre + side * along + across, line_m, color);
    }
}

Figure figure_of(const Finding& finding) {
    Figure figure;
    const glm::dvec3 at = finding.place.mean;
    const glm::dmat3 axes = finding.axes.value_or(glm::dmat3(1));
    const glm::dvec3 across = axes[0] * finding.size.x / 2.0;
    const glm::dvec3 along = axes[1] * finding.size.y / 2.0;
    if (finding.kind == Kind::surface) {
        figure.add_plate(at, across, along, agreed * 0.1F);
        return figure;
    }
    if (finding.kind == Kind::microphone) {
        figure.add_ball(at, 0.04, hearing);
        return figure;
    }
    if (finding.kind == Kind::camera) {
        constexpr double depth_m = 0.35;
        add_frame(figure, at + axes[2] * depth_m, across * depth_m, along * depth_m, sight);
        for (const glm::dvec3 corner : {across + along, across - along, along - across, -across - along}) {
            figure.add_rod(at, at + (axes[2] + corner) * depth_m, line_m, sight);
        }
        for (const Ray& ray : finding.rays) {
            const glm::dvec3 way = (ray.to - at) * depth_m / glm::dot(ray.to - at, axes[2]);
            figure.add_rod(at + way, at + 1.15 * way, hair_m / 2, paper);
        }
        return figure;
    }
    for (const Ray& ray : finding.rays) figure.add_rod(ray.from, ray.to, hair_m, sight * 0.5F);
    if (finding.axes)
        figure.add_plate(finding.marker.value_or(finding.place).mean + axes[2] * line_m, across, along, paper);
    if (finding.seen) figure.add_envelope(*finding.seen, hair_m, sight);
    const glm::vec3 color = finding.kind == Kind::marker ? sight : finding.seen ? agreed : hearing;
    figure.add_envelope(finding.place, line_m / 2, color);
    figure.add_ball(at, finding.is_speaking ? 0.05 : 0.02, color);
    return figure;
}

void state_support(std::span<const Support> support, evidence::Key resource, evidence::Frame& frame) {
    for (const Support& one : support) {
        frame.observations.push_back({.modality = one.modality(),
                                      .sensor = one.sensor,
                                      .calibration = one.calibration,
                                      .resource = resource,
                                      .room_time = one.room_time,
                                      .provenance = one.provenance});
    }
}

}  // namespace

void FieldView::show(Field field) {
    field_ = std::move(field);
    ++version_;
    figures_.clear();
    for (const Finding& finding : field_.findings) figures_.push_back(figure_of(finding));
    density_.clear();
    const glm::ivec3 cells = field_.volume.cells;
    // A volume's rows run toward the viewer, which is down the room's Y.
    for (int row = 0; row < cells.y * cells.z; ++row) {
        const int flipped = row + cells.y - 1 - 2 * (row % cells.y);
        for (const float confidence : std::span(field_.volume.confidence).subspan(flipped * cells.x, cells.x)) {
            density_.push_back(std::pow(std::max(0.0F, (confidence - least_shown) / (1 - least_shown)), 2.0F));
        }
    }
}

void FieldView::state_volume(evidence::Frame& frame) const {
    const Volume& volume = field_.volume;
    const glm::uvec3 cells(volume.cells);
    frame.resources.push_back({.key = volume_id,
                               .kind = evidence::ResourceKind::volume,
                               .extent = {cells.x, cells.y, cells.z},
                               .valid = {.to_s = volume.valid_until_s},
                               .version = version_,
                               .payload = std::as_bytes(std::span(density_))});
    frame.claims.push_back({.id = volume_id,
                            .resource = volume_id,
                            .encoding = evidence::Encoding::density,
                            .purpose = evidence::Purpose::calibration,
                            .center = evidence::to_engine(volume.box.centre()),
                            .size = evidence::size_to_engine(volume.box.size()),
                            .color = hearing,
                            .field = {.optical_depth = 10},
                            .material = {.emission = 1}});
    state_support(volume.support, volume_id, frame);
}

void FieldView::state(evidence::Frame& frame) const {
    for (std::size_t index = 0; index < figures_.size(); ++index) {
        const Finding& finding = field_.findings[index];
        evidence::Resource& mesh = frame.resources.emplace_back(figures_[index].declare(finding.id, version_));
        mesh.valid.to_s = finding.valid_until_s;
        frame.claims.push_back({.id = finding.id,
                                .resource = finding.id,
                                .encoding = evidence::Encoding::mesh,
                                .purpose = evidence::Purpose::calibration,
                                .center = (mesh.bounds.low + mesh.bounds.high) / 2.0F,
                                .size = mesh.bounds.high - mesh.bounds.low,
                                .material = {.emission = 0.6F, .opacity = finding.material ? 0.45F : 1}});
        state_support(finding.support, finding.id, frame);
    }
    if (!field_.volume.confidence.empty()) state_volume(frame);
}

std::vector<FieldView::Label> FieldView::labels(double time_s) const {
    std::vector<Label> labels;
    for (const Finding& finding : field_.findings) {
        if (finding.kind == Kind::surface || time_s >= finding.valid_until_s) continue;
        const bool is_sensor = finding.kind == Kind::camera || finding.kind == Kind::microphone;
        const double above_m = finding.kind == Kind::camera ? -0.2 : is_sensor ? 0.16 : 0.3;
        labels.push_back({finding.id, is_sensor ? std::string_view(finding.support.front().sensor) : finding.id,
                          evidence::to_engine(finding.place.mean + glm::dvec3(0, 0, above_m))});
    }
    return labels;
}

}  // namespace fieldloom::fusion
