#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "fieldloom/media/ffmpeg.hpp"
#include "fieldloom/media/input_file.hpp"

namespace fieldloom::media {

/// Decodes one stream of a file from where the file stands, passing over damaged packets.
class FrameReader {
public:
    /// Sees each packet first, and says whether to decode it. It may set what the decoder skips.
    using Gate = std::function<bool(const AVPacket&, AVCodecContext&)>;

    /// `file` must outlive the reader, and serves no other stream meanwhile.
    FrameReader(const InputFile& file, int stream, int threads = 1, Gate gate = {});

    /// Forgets all that it has read. Call it after a seek in the file.
    void restart();

    /// Valid until the next call. Null at the end, or at once if FFmpeg has no decoder for the stream.
    const AVFrame* next();
    /// The container time of the frame that next() last gave, if it has one.
    std::optional<double> container_s() const;

    int damaged_packets() const { return damaged_packets_; }
    /// Whether reading stopped at an error rather than at the end of the file.
    bool broke_off() const { return broke_off_; }

private:
    void send_packet();

    const InputFile& file_;
    int stream_;
    Gate gate_;
    Owned<AVCodecContext> decoder_;
    Owned<AVPacket> packet_;
    Owned<AVFrame> frame_;
    int damaged_packets_ = 0;
    bool draining_ = false;
    bool broke_off_ = false;
};

}  // namespace fieldloom::media
