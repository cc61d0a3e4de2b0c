#include "fieldloom/room/timing_bridge.hpp"

#include <algorithm>

namespace fieldloom::room {
namespace {

constexpr float lowest_share = 0.05F;
constexpr float bar_share = 0.7F;
constexpr std::array kind_colors{glm::vec3(0.1F, 0.8F, 0.3F), glm::vec3(0.2F, 0.5F, 1), glm::vec3(0.9F, 0.3F, 0.9F),
                                 glm::vec3(0.2F, 0.9F, 0.9F), glm::vec3(1, 0.6F, 0.1F)};

}  // namespace

void TimingBridge::map(const evidence::Box& place, evidence::Frame& frame) {
    records_.resize(frame.constraints.size());
    const float pitch = place.size.x / static_cast<float>(records_.size());
    for (std::size_t index = 0; index < records_.size(); ++index) {
        const evidence::CalibrationConstraint& constraint = frame.constraints[index];
        const evidence::Observation& seen = frame.observations[index];
        if (seen.resource.empty()) continue;

        Record& record = records_[index];
        record.key.assign(seen.image ? "timing/picture/" : "timing/sound/").append(constraint.sensor);
        record.numbers = {static_cast<float>(constraint.clock_offset_s), static_cast<float>(constraint.drift_ppm),
                          static_cast<float>(seen.uncertainty_s), static_cast<float>(seen.confidence)};
        frame.resources.push_back({.key = record.key,
                                   .kind = evidence::ResourceKind::structured_buffer,
                                   .extent = {static_cast<std::uint32_t>(record.numbers.size())},
                                   .version = seen.provenance.last_sequence,
                                   .payload = std::as_bytes(std::span(record.numbers))});
        const glm::vec3 size{bar_share * pitch, place.size.y * std::max(record.numbers.back(), lowest_share),
                             place.size.z};
        frame.claims.push_back({.id = record.key,
                                .resource = record.key,
                                .encoding = evidence::Encoding::bounds,
                                .purpose = evidence::Purpose::debug,
                                .center = place.low + glm::vec3(pitch * static_cast<float>(index), 0, 0) + size / 2.0F,
                                .size = size,
                                .color = kind_colors.at(static_cast<std::size_t>(constraint.kind))});
    }
}

}  // namespace fieldloom::room
