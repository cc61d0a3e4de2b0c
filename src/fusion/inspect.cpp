#include "fieldloom/fusion/inspect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "fieldloom/core/error.hpp"

namespace fieldloom::fusion {
namespace {

using core::Value;

constexpr double same_seat_m = 0.3;

std::string_view name_of(Kind kind) {
    constexpr std::array<std::string_view, 6> names{"camera", "microphone", "marker", "talker", "surface", "volume"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Cue cue) {
    constexpr std::array<std::string_view, 6> names{"picture", "features", "marker", "sound", "voice", "echo"};
    return names.at(static_cast<std::size_t>(cue));
}

std::string observation_id(const Support& support) {
    return fmt::format("{}#{}", support.sensor, support.provenance.last_sequence);
}

Finding finding_of(const Volume& volume) {
    const glm::dvec3 half = volume.box.size() / 2.0;
    glm::dmat3 covariance(0);
    for (int axis = 0; axis < 3; ++axis) covariance[axis][axis] = half[axis] * half[axis] / core::envelope_bound;
    return {
        std::string(volume_id), Kind::volume, {volume.box.centre(), covariance}, volume.valid_until_s, volume.support};
}

Value value_of(glm::dvec3 vector) {
    return Value::List{vector.x, vector.y, vector.z};
}

Value value_of(const glm::dmat3& matrix) {
    return Value::List{value_of(matrix[0]), value_of(matrix[1]), value_of(matrix[2])};
}

Value value_of(const core::Estimate& estimate) {
    return Value::Map{{"position", value_of(estimate.mean)},
                      {"envelope_radii", value_of(core::envelope_radii(estimate))},
                      {"covariance", value_of(estimate.covariance)}};
}

Value value_of(const Support& support) {
    return Value::Map{{"id", observation_id(support)},
                      {"sensor", support.sensor},
                      {"calibration", support.calibration},
                      {"modality", support.modality() == evidence::Modality::sound ? "sound" : "picture"},
                      {"cue", name_of(support.cue)},
                      {"room_time_s", Value::List{support.room_time.from_s, support.room_time.to_s}},
                      {"blocks", Value::List{support.provenance.first_sequence, support.provenance.last_sequence}}};
}

Value value_of(const Finding& finding) {
    Value value = value_of(finding.place);
    value.set("id", finding.id);
    value.set("kind", name_of(finding.kind));
    value.set("valid_until_s", finding.valid_until_s);
    Value::List observations;
    for (const Support& support : finding.support) observations.push_back(value_of(support));
    value.set("observations", std::move(observations));
    if (finding.axes) {
        value.set("axes", value_of(*finding.axes));
        value.set("size", Value::List{finding.size.x, finding.size.y});
    }
    if (const auto& material = finding.material) {
        value.set("material",
                  Value::Map{{"brightness", material->brightness}, {"echo_strength", material->echo_strength}});
    }
    if (finding.marker) value.set("marker", value_of(*finding.marker));
    if (finding.seen) value.set("seen", value_of(*finding.seen));
    if (finding.heard) value.set("heard", value_of(*finding.heard));
    return value;
}

}  // namespace

void Ledger::note(const Finding& finding, double time_s) {
    Entry& entry = entries_.try_emplace(finding.id, Entry{finding, time_s}).first->second;
    // A tagged talker who has fallen silent is only a marker again, but what was heard is still worth asking about
    // until they leave that place.
    const std::optional<core::Estimate>& worn = entry.finding.marker;
    if (worn && finding.kind == Kind::marker && glm::distance(worn->mean, finding.place.mean) < same_seat_m) return;
    entry.finding = finding;
    if (entries_.size() <= most_claims) return;
    entries_.erase(
        std::ranges::min_element(entries_, {}, [](const auto& e) { return e.second.finding.valid_until_s; }));
}

void Ledger::note(const Field& field) {
    time_s_ = field.time_s;
    for (const Finding& finding : field.findings) note(finding, field.time_s);
    if (!field.volume.confidence.empty()) note(finding_of(field.volume), field.time_s);
}

Value Ledger::document() const {
    Value::List claims;
    for (const auto& [id, entry] : entries_) {
        Value& claim = claims.emplace_back(value_of(entry.finding));
        claim.set("first_s", entry.first_s);
        claim.set("expired", time_s_ >= entry.finding.valid_until_s);
    }
    return Value::Map{{"format", 1}, {"time_s", time_s_}, {"claims", std::move(claims)}};
}

Value inspect(const Value& document, std::string_view id) {
    const auto rests_on = [&](const Value& observation) {
        return std::ranges::any_of(std::array{"id", "sensor", "calibration"},
                                   [&](const char* key) { return observation[key].text() == id; });
    };
    Value::List found;
    std::vector<std::string_view> ids;
    for (const Value& claim : document["claims"].list()) {
        ids.push_back(claim["id"].text());
        if (ids.back() == id || std::ranges::any_of(claim["observations"].list(), rests_on)) found.push_back(claim);
    }
    if (found.empty()) {
        throw core::BadInput(
            fmt::format("no claim is called '{}' or rests on it; {}", id,
                        ids.empty() ? "there are none" : fmt::format("there are {}", fmt::join(ids, ", "))));
    }
    return Value::Map{{"format", 1}, {"time_s", document["time_s"]}, {"claims", std::move(found)}};
}

std::vector<std::string> describe(const Field& field, std::string_view id) {
    const auto found = std::ranges::find(field.findings, id, &Finding::id);
    const bool is_volume = id == volume_id && !field.volume.confidence.empty();
    if (found == field.findings.end() && !is_volume) return {};
    const Finding finding = is_volume ? finding_of(field.volume) : *found;
    const glm::dvec3 at = finding.place.mean;
    std::vector<std::string> lines{fmt::format("{}: {} at {:.3f}, {:.3f}, {:.3f} m, within {:.1f} mm", finding.id,
                                               name_of(finding.kind), at.x, at.y, at.z,
                                               1000 * core::envelope_radii(finding.place).x)};
    for (const Support& support : finding.support) {
        lines.push_back(fmt::format("{} in {} at {:.2f} s, calibration {}", name_of(support.cue),
                                    observation_id(support), support.room_time.to_s, support.calibration));
    }
    return lines;
}

}  // namespace fieldloom::fusion
