#include "fieldloom/clients/room/sync/sources/lane_reader.hpp"

#include <algorithm>
#include <stdexcept>

namespace fieldloom::clients::room {

LaneReader::LaneReader(std::span<const Clip> clips, std::vector<std::size_t> parts)
    : clips_(clips), parts_(std::move(parts)) {}

std::size_t LaneReader::read(std::span<float> interleaved) {
    std::size_t done = 0;
    while (finished_.size() < parts_.size()) {
        const Clip& clip = clips_[parts_[finished_.size()]];
        const media::SoundInfo& sound = sound_of(clip);
        const auto room = static_cast<std::int64_t>(interleaved.size() / sound.channels - done);
        if (room == 0) break;
        if (!decoder_) decoder_ = std::make_unique<media::SoundDecoder>(clip.input, sound);
        const std::int64_t wanted = clip.frames_used ? std::min(room, *clip.frames_used - frames_) : room;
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
