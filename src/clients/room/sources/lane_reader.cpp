#include "fieldloom/clients/room/sources/lane_reader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace fieldloom::clients::room {

LaneReader::LaneReader(std::span<const Clip> clips, std::vector<std::size_t> parts)
    : clips_(clips), parts_(std::move(parts)) {}

/// An AAC encoder fills up its last packet, and only the container knows where the sound ended.
/// That filling must not come between two parts.
std::int64_t LaneReader::frames_before_padding() const {
    const media::SoundInfo& sound = sound_of(clips_[parts_[finished_.size()]]);
    const bool is_last = finished_.size() + 1 == parts_.size();
    if (is_last || sound.codec != "aac" || !sound.duration_is_exact) return std::numeric_limits<std::int64_t>::max();
    return std::llround(sound.duration_s * sound.sample_rate);
}

std::size_t LaneReader::read(std::span<float> interleaved) {
    std::size_t done = 0;
    while (finished_.size() < parts_.size()) {
        const Clip& clip = clips_[parts_[finished_.size()]];
        const media::SoundInfo& sound = sound_of(clip);
        const auto room = static_cast<std::int64_t>(interleaved.size() / sound.channels - done);
        if (room == 0) break;
        if (!decoder_) decoder_ = std::make_unique<media::SoundDecoder>(clip.input, sound);
        const std::int64_t wanted = std::min(room, frames_before_padding() - frames_);
        const std::size_t got = decoder_->read(interleaved.subspan(done * sound.channels, wanted * sound.channels));
        done += got;
        frames_ += static_cast<std::int64_t>(got);
        if (static_cast<std::int64_t>(got) == room) break;
        finished_.push_back({frames_, decoder_->stamps(), decoder_->warnings()});
        decoder_.reset();
        frames_ = 0;
    }
    return done;
}

const media::SoundInfo& sound_of(const Clip& clip) {
    if (!clip.media.sound) throw std::logic_error(clip.name + " was taken to have sound");
    return *clip.media.sound;
}

}  // namespace fieldloom::clients::room
