#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "fieldloom/media/ffmpeg.hpp"
#include "fieldloom/media/live_media.hpp"
#include "fieldloom/media/video_fitter.hpp"

namespace fieldloom::media {

/// Decodes a live camera's packets with no delay of its own. One thread at a time.
class PacketDecoder {
public:
    /// Of `shape`, the rotation and mirroring count. Throws core::Failure if FFmpeg cannot decode the format.
    PacketDecoder(const PacketFormat& format, VideoInfo shape);

    /// Forgets what it was sent. The next packet must be a key frame.
    void restart();
    /// Call it only when next() has no picture. A damaged packet yields none.
    void send(std::span<const std::uint8_t> bytes, std::int64_t number);
    /// Moves on to the next picture in the order shown, and gives its packet's number. Empty if it needs more.
    std::optional<std::int64_t> next();

    /// Of the picture that it has moved to, as stored.
    int width() const;
    int height() const;
    /// Fills packed NV12 of that even size with it, as VideoFitter does.
    void fit(int width, int height, std::span<std::uint8_t> nv12);

private:
    VideoInfo shape_;
    Owned<AVCodecContext> decoder_;
    Owned<AVPacket> packet_;
    Owned<AVFrame> received_;
    Owned<AVFrame> frame_;
    std::map<std::pair<int, int>, VideoFitter> fitters_;
};

}  // namespace fieldloom::media
