#pragma once

#include <filesystem>
#include <optional>

#include "fieldloom/media/input_file.hpp"
#include "fieldloom/media/live_media.hpp"
#include "fieldloom/media/media_info.hpp"

namespace fieldloom::media {

PacketFormat packet_format_of(const AVStream& stream);

/// Gives a file's picture as a live camera would: still compressed, in the order of decoding.
class PacketReader {
public:
    struct Packet {
        LivePicture picture;  ///< Its `device_s` is container time.
        double needed_s = 0;  ///< The container time by which it must be decoded.
    };

    PacketReader(const std::filesystem::path& path, const VideoInfo& video);

    const PacketFormat& format() const { return format_; }
    /// Its bytes last until the next call. Empty at the end.
    std::optional<Packet> next();

private:
    InputFile file_;
    VideoInfo video_;
    PacketFormat format_;
    Owned<AVPacket> packet_;
    std::uint64_t sequence_ = 0;
};

}  // namespace fieldloom::media
