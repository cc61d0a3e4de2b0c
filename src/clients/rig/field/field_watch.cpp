#include "fieldloom/clients/rig/field/field_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"

namespace fieldloom::clients::rig {
namespace {

constexpr std::size_t most_frames_waiting = 8;  // For each camera.
constexpr std::int64_t steps_between_choices = 5;
constexpr int most_disputed_steps = 20;
constexpr double patience_s = 10;
constexpr double loudspeaker_reach_m = 0.3;

/// The stem has the calls taken out, but any other processing would move the phases.
room::TrackKind track_kind(const room::Rig& rig, const room::RigSource& source) {
    return rig.mix.correct || source.separate || !source.patch.empty() ? room::TrackKind::raw : room::TrackKind::stem;
}

bool is_heard_talking(const room::Rig& rig, const fusion::Finding& finding) {
    return finding.is_speaking && std::ranges::none_of(rig.loudspeakers, [&](const room::RigLoudspeaker& one) {
               return one.position && glm::distance(to_vector(*one.position), finding.place.mean) < loudspeaker_reach_m;
           });
}

}  // namespace

std::pair<Pixels, fusion::Shot> shot_of(Program& program, std::string_view camera, glm::ivec2 size) {
    const Pixels pixels = program.picture_of(camera, files::extent_of(size.x, size.y));
    if (!pixels) return {};
    const room::KeptPacket& kept = *program.packet_of(camera);
    return {pixels, {kept.room_time_s, kept.packet.sequence, {pixels->data(), size.x, size.y, size.x}}};
}

FieldWatch::FieldWatch(const room::Rig& rig, room::Engine& engine, audio::RigCalibration calibration)
    : rig_(rig),
      engine_(engine),
      calibration_(std::move(calibration)),
      cameras_(placed_cameras(rig, calibration_)),
      last_pictures_(cameras_.size()),
      tap_(
          [&rig](const room::Track& track) {
              return track.source < rig.sources.size() && !rig.sources[track.source].positions.empty() &&
                     track.kind == track_kind(rig, rig.sources[track.source]);
          },
          2 * rig.sample_rate),
      fuser_(cameras_, rig.field.marker_m) {
    engine.add_output(tap_);
}

void FieldWatch::attend(Program& program) {
    for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
        const auto [pixels, shot] = shot_of(program, cameras_[camera].name, cameras_[camera].camera.lens.size);
        if (!pixels || std::exchange(last_pictures_[camera], pixels) == pixels) continue;
        const std::scoped_lock lock(mutex_);
        if (frames_.size() == most_frames_waiting * cameras_.size()) frames_.pop_front();
        frames_.push_back({camera, shot, pixels});
    }
    std::vector<std::string> wanted;
    const std::shared_ptr<const fusion::Field> now = field();
    for (const fusion::Finding& finding : now->findings) {
        const auto camera =
            is_heard_talking(rig_, finding) ? fusion::best_camera(cameras_, finding.place.mean) : std::nullopt;
        if (camera) wanted.push_back(cameras_[*camera].name);
    }
    program.prefer(std::move(wanted));
}

void FieldWatch::choose_microphones(double start_s) {
    TimedArray array = timed_array(rig_, calibration_, engine_.status());
    const bool is_warning_due = start_s > patience_s && !deafness_.empty() && !has_warned_;
    if (is_warning_due && std::ranges::any_of(rig_.sources, [](const auto& one) { return !one.positions.empty(); })) {
        has_warned_ = true;
        core::log(core::Severity::warning, "sound is not located: " + deafness_);
    }
    if (array.is_like(array_) && (fuser_.ear() != nullptr || !deafness_.empty())) return;
    array_ = std::move(array);
    audio::ArraySetup setup;
    if (const auto& corners = rig_.field.room) {
        setup.room = {to_vector(corners->first), to_vector(corners->second)};
    }
    std::vector<std::string> names;
    for (const TimedMicrophone& microphone : array_.microphones) {
        const room::RigSource& source = rig_.sources[microphone.source];
        setup.microphones.push_back({to_vector(source.positions[microphone.channel]), microphone.delay_s});
        names.push_back(source.positions.size() == 1 ? source.name
                                                     : fmt::format("{}.{}", source.name, microphone.channel + 1));
    }
    channels_.assign(names.size(), std::vector<float>(room::block_frames));
    deafness_.clear();
    try {
        fuser_.listen(
            {audio::Array(std::move(setup)), std::move(names), array_.calibration, rig_.sample_rate, start_s});
    } catch (const core::BadInput& fault) {
        fuser_.stop_listening();
        deafness_ = fmt::format(
            "{}. Devices on separate clocks count only with active timing or a calibration from a "
            "loudspeaker that has a position, or with [field] first_talker",
            fault.what());
    }
}

void FieldWatch::hear(const room::FinishedBlock& block) {
    const auto number = static_cast<std::uint64_t>(block.first_frame / room::block_frames);
    std::vector<std::optional<evidence::Provenance>> blocks(channels_.size());
    for (std::vector<float>& samples : channels_) std::ranges::fill(samples, 0.0F);
    for (std::size_t index = 0; index < block.tracks.size(); ++index) {
        const room::TrackSound& sound = block.tracks[index];
        if (sound.interleaved.empty() || !sound.present) continue;
        const room::Track& track = tap_.track(index);
        for (std::size_t microphone = 0; microphone < channels_.size(); ++microphone) {
            if (array_.microphones[microphone].source != track.source) continue;
            std::size_t at = array_.microphones[microphone].channel;
            for (float& sample : channels_[microphone])
                sample = sound.interleaved[std::exchange(at, at + track.channels)];
            blocks[microphone] = {number, number};
        }
    }
    fuser_.ear()->hear(std::vector<std::span<const float>>(channels_.begin(), channels_.end()), blocks);
}

void FieldWatch::tell_of_disputes(const fusion::Field& field) {
    if (disputed_steps_ == most_disputed_steps) return;
    const auto disputed = std::ranges::find(field.findings, true, &fusion::Finding::is_disputed);
    disputed_steps_ = disputed == field.findings.end() ? 0 : disputed_steps_ + 1;
    if (disputed_steps_ < most_disputed_steps) return;
    core::log(
        core::Severity::warning,
        fmt::format("the cameras disagree on where {} is; if one was moved or zoomed, run `calibrate --only board`",
                    disputed->id));
}

void FieldWatch::conclude(double time_s) {
    for (std::unique_lock lock(mutex_); !frames_.empty() && frames_.front().shot.time_s < time_s; lock.lock()) {
        const Frame frame = std::move(frames_.front());
        frames_.pop_front();
        lock.unlock();
        fuser_.see(frame.camera, frame.shot);
    }
    const auto field = std::make_shared<const fusion::Field>(fuser_.conclude(time_s));
    tell_of_disputes(*field);
    const auto is_talking = [&](const fusion::Finding& finding) { return is_heard_talking(rig_, finding); };
    if (std::ranges::count_if(field->findings, is_talking) == 1) {
        const glm::dvec3 at = std::ranges::find_if(field->findings, is_talking)->place.mean;
        engine_.steer({at.x, at.y, at.z});
    }
    const auto fullness = [](const fusion::Field& one) { return one.findings.size() + !one.volume.confidence.empty(); };
    const std::scoped_lock lock(mutex_);
    ledger_.note(*field);
    field_ = field;
    if (fullness(*field) >= fullness(*fullest_)) fullest_ = field;
}

void FieldWatch::work() {
    while (const room::FinishedBlock* block = tap_.next()) {
        const double start_s = static_cast<double>(block->first_frame) / rig_.sample_rate;
        if (std::exchange(next_frame_, block->first_frame + block->frames) != block->first_frame)
            fuser_.stop_listening();
        if (const auto step = static_cast<std::int64_t>(start_s / fusion::step_s); step > steps_) {
            steps_ = step;
            conclude(static_cast<double>(step) * fusion::step_s);
            if (step % steps_between_choices == 1) choose_microphones(start_s);
        }
        if (fuser_.ear() != nullptr) hear(*block);
    }
}

std::shared_ptr<const fusion::Field> FieldWatch::field() const {
    const std::scoped_lock lock(mutex_);
    return field_;
}

std::shared_ptr<const fusion::Field> FieldWatch::fullest_field() const {
    const std::scoped_lock lock(mutex_);
    return fullest_;
}

core::Value FieldWatch::document() const {
    const std::scoped_lock lock(mutex_);
    return ledger_.document();
}

}  // namespace fieldloom::clients::rig
