#pragma once

#include <filesystem>
#include <memory>

#include "fieldloom/media/ffmpeg.hpp"
#include "fieldloom/media/wav_header.hpp"

struct AVFormatContext;

namespace fieldloom::media {

/// The one way to open a user's media file. FFmpeg gets the bytes and never the name, so a name is never
/// taken for a URL or a pattern, and nothing in the file can make it open another file or a URL.
class InputFile {
public:
    /// Throws BadInput, naming the file, if it is missing, empty, a playlist or not media.
    explicit InputFile(const std::filesystem::path& path);
    ~InputFile();

    /// With its streams' parameters found.
    AVFormatContext& format() const;
    /// Null unless it is a WAV file.
    const WavHeader* wav_header() const;

    /// Makes the demuxer pass over every other stream.
    void keep_only(int stream) const;
    /// Null if FFmpeg cannot decode the stream. `threads` 0 means one for each core.
    Owned<AVCodecContext> open_decoder(int stream, int threads = 1) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::media
