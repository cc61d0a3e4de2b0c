#include "fieldloom/clients/rig/codecs/file_player.hpp"

#include <fmt/core.h>

#include "fieldloom/clients/rig/inputs/keeper.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::clients::rig {
namespace {

constexpr int blocks_a_second = 100;
constexpr double picture_lead_s = 0.1;  // A decoder needs the packets after a picture's own to put it in order.
constexpr double longest_gop_s = 10;

}  // namespace

FilePlayer::FilePlayer(const room::RigSource& source, room::Intake& intake)
    : source_(source), intake_(intake), media_(media::probe(source.file)) {
    if (const auto& sound = media_.sound) {
        const auto refuse = [&](const std::string& why) {
            throw core::BadInput(fmt::format("source '{}': {} has {} channel{} at {} Hz, {}", source.name,
                                             source.file.string(), sound->channels, sound->channels == 1 ? "" : "s",
                                             sound->sample_rate, why));
        };
        for (const int channel : source.channels) {
            if (channel >= sound->channels) refuse(fmt::format("and the rig names channel {}", channel + 1));
        }
        if (!room::source_may_have(sound->channels, sound->sample_rate)) {
            refuse(fmt::format("and {}", room::what_a_source_may_have));
        }
        sound_.emplace(source.file, *sound);
        sound_inlet_ = intake.open_sound(source.name, source.kind, sound->channels);
        block_ = {.sample_rate = sound->sample_rate, .channels = sound->channels};
        samples_.resize(static_cast<std::size_t>(sound->sample_rate / blocks_a_second) * sound->channels);
    }
    if (const auto& video = media_.video) {
        format_ =
            to_video_format(pictures_.emplace(source.file, *video).format(), video->rotation_degrees, video->mirrored);
        video_inlet_ = intake.open_video(source.name, source.kind);
        packet_ = pictures_->next();
    }
    intake.describe(source.name, true, source.file.string());
}

void FilePlayer::play_sound(double file_s) {
    const auto time_of = [&](std::int64_t frame) { return static_cast<double>(frame) / block_.sample_rate; };
    while (sound_ && time_of(block_.device_frame + std::ssize(samples_) / block_.channels) <= file_s) {
        const std::size_t frames = sound_->read(samples_);
        const std::int64_t end = block_.device_frame + static_cast<std::int64_t>(frames);
        block_.captured_s = start_s_ + time_of(block_.device_frame);
        block_.arrival_s = start_s_ + time_of(end);
        if (source_.start_s + time_of(end) > 0)
            sound_inlet_->push(block_, std::span(samples_).first(frames * block_.channels));
        block_.device_frame = end;
        ++block_.sequence;
        if (frames * block_.channels < samples_.size()) sound_.reset();
    }
}

void FilePlayer::play_picture(double file_s) {
    const double origin_s = media_.sound ? media_.sound->start_s() : media_.video ? media_.video->start_s : 0;
    for (; packet_ && packet_->needed_s - origin_s <= file_s + picture_lead_s; packet_ = pictures_.value().next()) {
        const media::LivePicture& picture = packet_->picture;
        const double device_s = picture.device_s - origin_s;
        if (source_.start_s + device_s < -longest_gop_s) continue;
        // A file can wait for the room to take what it has.
        if (video_inlet_->room() == 0) return;
        video_inlet_->push({.format = format_,
                            .bytes = {picture.bytes.begin(), picture.bytes.end()},
                            .key = picture.key,
                            .device_time_s = device_s,
                            .sequence = picture.sequence,
                            .arrival_s = start_s_ + file_s,
                            .captured_s = start_s_ + device_s});
    }
}

bool FilePlayer::advance_to(double host_s) {
    if (!sound_ && !packet_) return false;
    play_sound(host_s - start_s_);
    play_picture(host_s - start_s_);
    if (!sound_ && !packet_) intake_.describe(source_.name, false, source_.file.string() + " has ended");
    return true;
}

}  // namespace fieldloom::clients::rig
