#include "fieldloom/room/live/window_feed.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::room {
namespace {

constexpr double camera_patience_s = 2;
constexpr double level_memory_s = 30;
constexpr double quietest_loud_peak = 0.01;
constexpr double band_share_of_peak = 0.15;    // In speech, the loudest band's amplitude against the waveform's peak.
constexpr double unmeasured_latency_s = 0.05;  // How far a webcam's usually is from none.

evidence::ConstraintKind constraint_of(const RigSource& source, Hold hold) {
    using enum evidence::ConstraintKind;
    if (hold == Hold::calls) return bioacoustic;
    if (hold == Hold::timestamps || hold == Hold::waiting) return network;
    return source.kind == SourceKind::loopback ? loopback : passive;
}

}  // namespace

WindowFeed::WindowFeed(const Rig& rig, std::optional<audio::RigCalibration> calibration)
    : rig_(rig), calibration_(std::move(calibration)), calibration_id_(calibration_ ? calibration_->id : "live") {}

bool WindowFeed::prepare(Window& window, const RigSource& source, SampleDescriptor samples) {
    const auto [entry, is_new] = sounds_.try_emplace(&source, Sound{window.streams().size()});
    const auto descriptor = [&] {
        return StreamDescriptor{source.name, StreamKind::sound, samples, {calibration_id_}};
    };
    if (is_new) {
        window.add_stream(descriptor());
        return true;
    }
    Stream& stream = window.streams()[entry->second.stream];
    const SampleDescriptor& held = stream.descriptor().samples;
    if (held.sample_rate == samples.sample_rate && held.channels == samples.channels) return false;
    stream = Stream(descriptor(), rig_.window_s);
    entry->second.end_s.reset();
    return true;
}

void WindowFeed::add_sound(Window& window, const RigSource& source, const Standing& standing, const HeardBlock& heard) {
    Sound& sound = sounds_.at(&source);
    Stream& stream = window.streams()[sound.stream];
    const SoundBlock& block = heard.block;
    const double length_s = static_cast<double>(block.frames) / block.sample_rate;
    const double hole_s = heard.room_time_s - sound.end_s.value_or(heard.room_time_s);
    // A lock may move a source back over what the window already holds.
    if (hole_s < -length_s / 2) return;
    if (hole_s > length_s / 2) stream.append_gap(heard.room_time_s - hole_s, std::llround(hole_s * block.sample_rate));
    sound.end_s = heard.room_time_s + length_s;
    if (block.status == InputStatus::muted) return stream.append_gap(heard.room_time_s, block.frames);

    sound.loud_peak = std::max<double>(standing.report.peak, sound.loud_peak * (1 - length_s / level_memory_s));
    stream.recalibrate({.id = calibration_id_,
                        .drift_ppm = standing.report.fit.drift_ppm,
                        .uncertainty_s = standing.report.fit.uncertainty_s,
                        .confidence = standing.timing.confidence,
                        .gain = 1 / (band_share_of_peak * std::max(sound.loud_peak, quietest_loud_peak)),
                        .kind = constraint_of(source, standing.hold)});
    stream.append({static_cast<double>(block.device_frame) / block.sample_rate, heard.room_time_s, block.arrival_s},
                  heard.interleaved);
}

void WindowFeed::add_packet(Window& window, const RigSource& source, const Standing& standing, const RoomClock& clock,
                            double shown_s, VideoPacket packet) {
    const auto [entry, is_new] = cameras_.try_emplace(&source, Camera{window.cameras().size()});
    if (is_new) window.add_camera(source.name);
    Camera& camera = entry->second;
    PictureCounts& counts = camera.counts;
    const bool is_stale = packet.epoch == camera.epoch && packet.sequence <= camera.sequence;
    if (is_stale || !packet.format || !std::isfinite(packet.device_time_s)) return void(++counts.late);
    if (packet.epoch != camera.epoch) camera.stamps = audio::TimestampFit(camera_patience_s);
    camera.epoch = packet.epoch;
    camera.sequence = packet.sequence;

    const audio::CameraCalibration* measured = calibration_ ? calibration_->camera(source.name) : nullptr;
    const double latency_s = source.latency_s.value_or(measured != nullptr ? measured->latency_s : 0);
    camera.stamps.add(packet.device_time_s, packet.captured_s.value_or(packet.arrival_s) - latency_s);
    CameraCalibration calibration{.id = calibration_id_, .lens = window.cameras()[camera.stream].calibration().lens};
    if (standing.report.sample_rate > 0 && standing.report.input_epoch == packet.epoch) {
        counts.fit = standing.report.fit;
        calibration.confidence = standing.timing.confidence;
        calibration.kind = constraint_of(source, standing.hold);
    } else {
        const bool is_known = measured != nullptr || source.latency_s;
        const double doubt_s = measured != nullptr ? measured->uncertainty_s : is_known ? 0 : unmeasured_latency_s;
        counts.fit = clock.place(camera.stamps.fit());
        counts.fit.uncertainty_s = std::hypot(counts.fit.uncertainty_s, doubt_s);
        calibration.confidence = 1 / (1 + counts.fit.uncertainty_s / unmeasured_latency_s);
        calibration.kind = is_known ? evidence::ConstraintKind::visual : evidence::ConstraintKind::network;
    }
    calibration.drift_ppm = counts.fit.drift_ppm;
    calibration.uncertainty_s = counts.fit.uncertainty_s;

    const double room_time_s = counts.fit.room_time_s(packet.device_time_s);
    camera.end_if_idle(room_time_s);
    if (!camera.latest_s) camera.milestones.push_back({Milestone::Kind::begins, room_time_s, room_time_s});
    camera.latest_s = std::max(room_time_s, camera.latest_s.value_or(room_time_s));
    counts.confidence = calibration.confidence;
    counts.width = packet.format->width;
    counts.height = packet.format->height;
    counts.latency_s = clock.room_time_s(packet.arrival_s) - room_time_s;
    ++counts.pictures;
    if (counts.latency_s > rig_.delay_s) ++counts.late;
    CameraStream& stream = window.cameras()[camera.stream];
    stream.recalibrate(std::move(calibration));
    stream.keep(std::move(packet), room_time_s, shown_s);
}

void WindowFeed::Camera::end_if_idle(double room_s) {
    if (!latest_s || room_s - *latest_s <= longest_picture_hold_s) return;
    milestones.push_back({Milestone::Kind::ends, *latest_s, *latest_s});
    latest_s.reset();
}

void WindowFeed::report_gaps(const RigSource& source, double shown_s, Course& course) {
    const auto found = cameras_.find(&source);
    if (found == cameras_.end()) return;
    Camera& camera = found->second;
    camera.end_if_idle(shown_s);
    for (const Milestone& milestone : camera.milestones) course.add(milestone);
    camera.milestones.clear();
}

PictureCounts WindowFeed::counts_of(const RigSource& source) const {
    const auto found = cameras_.find(&source);
    return found == cameras_.end() ? PictureCounts{} : found->second.counts;
}

}  // namespace fieldloom::room
