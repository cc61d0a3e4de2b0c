#include "fieldloom/clients/rig/field/sensors.hpp"

#include <algorithm>
#include <functional>
#include <glm/gtc/type_ptr.hpp>

#include "fieldloom/audio/locate/array.hpp"

namespace fieldloom::clients::rig {
namespace {

using room::Hold;
using room::RigSource;

/// Empty for a source whose delay is not known that way.
using DelayOf = std::function<std::optional<double>(const RigSource&, const room::SourceStatus&)>;

double flight_s(const room::Position& from, const room::Position& to) {
    return glm::distance(to_vector(from), to_vector(to)) / audio::ArraySetup().sound_m_s;
}

TimedArray gather(const room::Rig& rig, const room::Status& status, std::string calibration, const DelayOf& delay_of) {
    TimedArray array{.calibration = std::move(calibration)};
    for (std::size_t index = 0; index < rig.sources.size(); ++index) {
        const RigSource& source = rig.sources[index];
        const room::SourceStatus& state = status.sources[index];
        if (state.hold == Hold::waiting || state.hold == Hold::timestamps) continue;
        const std::size_t channels = std::min<std::size_t>(source.positions.size(), state.channels);
        const std::optional<double> delay_s = channels > 0 ? delay_of(source, state) : std::nullopt;
        for (std::size_t channel = 0; delay_s && channel < channels; ++channel) {
            array.microphones.push_back({index, channel, *delay_s});
        }
    }
    return array;
}

/// A path's delay less its flight is latency, which the timestamps hide. What alignment took out beyond it was air.
std::optional<double> delay_by_calibration(const room::Rig& rig, const audio::RigCalibration& calibration,
                                           const RigSource& source, const room::SourceStatus& state) {
    const auto placed =
        std::ranges::find_if(rig.loudspeakers, [](const auto& one) { return one.position.has_value(); });
    for (const audio::PathCalibration& path : calibration.paths) {
        if (placed == rig.loudspeakers.end() || path.loudspeaker != placed->name || path.source != source.name)
            continue;
        if (path.channel < 0 || path.channel >= std::ssize(source.positions)) continue;
        return path.delay_s - flight_s(*placed->position, source.positions[path.channel]) -
               source.latency_s.value_or(0) - state.alignment_s;
    }
    return std::nullopt;
}

}  // namespace

audio::CameraPose to_pose(std::string source, const vision::Camera& camera) {
    const glm::dvec3 at = camera.position;
    audio::CameraPose pose{
        std::move(source), camera.lens.size.x, camera.lens.size.y, camera.lens.terms, {at.x, at.y, at.z}};
    std::copy_n(glm::value_ptr(camera.axes), pose.axes.size(), pose.axes.begin());
    pose.error_px = camera.error_px;
    return pose;
}

std::vector<fusion::CameraSetup> placed_cameras(const room::Rig& rig, const audio::RigCalibration& calibration) {
    std::vector<fusion::CameraSetup> cameras;
    for (const audio::CameraPose& pose : calibration.poses) {
        if (rig.find(pose.source) == nullptr) continue;
        const vision::Lens lens{{pose.width, pose.height}, pose.lens};
        cameras.push_back({pose.source,
                           calibration.id,
                           {lens, to_vector(pose.position), glm::make_mat3(pose.axes.data()), pose.error_px}});
    }
    return cameras;
}

bool TimedArray::is_like(const TimedArray& other) const {
    return std::ranges::equal(microphones, other.microphones, [](const TimedMicrophone& a, const TimedMicrophone& b) {
        return a.source == b.source && a.channel == b.channel && std::abs(a.delay_s - b.delay_s) < 1e-4;
    });
}

TimedArray timed_array(const room::Rig& rig, const audio::RigCalibration& calibration, const room::Status& status) {
    std::vector<TimedArray> choices;
    if (rig.timing.mode == room::TimingMode::active && rig.knows_call_flights()) {
        choices.push_back(gather(rig, status, "calls", [](auto&, auto&) { return 0.0; }));
    }
    choices.push_back(
        gather(rig, status, calibration.id, [&](const RigSource& source, const room::SourceStatus& state) {
            return delay_by_calibration(rig, calibration, source, state);
        }));
    if (const auto& seat = rig.field.first_talker) {
        choices.push_back(gather(rig, status, "first-talker", [&](const RigSource& source, auto&) {
            return -flight_s(*seat, source.positions.front());
        }));
    }
    for (std::size_t index = 0; index < rig.sources.size(); ++index) {
        TimedArray& own = choices.emplace_back(TimedArray{.calibration = "one-clock"});
        const std::size_t channels =
            std::min<std::size_t>(rig.sources[index].positions.size(), status.sources[index].channels);
        for (std::size_t channel = 0; channel < channels; ++channel) own.microphones.push_back({index, channel});
    }
    TimedArray array = std::ranges::max(choices, {}, [](const TimedArray& one) { return one.microphones.size(); });
    const double first_s = array.microphones.empty() ? 0 : array.microphones.front().delay_s;
    for (TimedMicrophone& microphone : array.microphones) microphone.delay_s -= first_s;
    return array;
}

}  // namespace fieldloom::clients::rig
