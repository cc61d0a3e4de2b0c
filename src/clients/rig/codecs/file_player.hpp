#pragma once

#include <optional>
#include <vector>

#include "fieldloom/clients/rig/codecs.hpp"
#include "fieldloom/media/packet_reader.hpp"
#include "fieldloom/media/sound_decoder.hpp"

namespace fieldloom::clients::rig {

class FilePlayer final : public FileInput {
public:
    FilePlayer(const room::RigSource& source, room::Intake& intake);

    void start(double host_s) override { start_s_ = host_s + source_.start_s; }
    bool advance_to(double host_s) override;

private:
    void play_sound(double file_s);
    void play_picture(double file_s);

    const room::RigSource& source_;
    room::Intake& intake_;
    media::MediaInfo media_;
    double start_s_ = 0;

    std::optional<media::SoundDecoder> sound_;
    room::SoundInlet* sound_inlet_ = nullptr;
    room::SoundBlock block_;  ///< The next.
    std::vector<float> samples_;

    std::optional<media::PacketReader> pictures_;
    std::optional<media::PacketReader::Packet> packet_;  ///< The next.
    room::VideoInlet* video_inlet_ = nullptr;
    std::shared_ptr<const room::VideoFormat> format_;
};

}  // namespace fieldloom::clients::rig
