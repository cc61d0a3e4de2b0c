#pragma once

#include <memory>
#include <optional>
#include <string>

struct AVCodecContext;
struct AVFrame;
struct AVPacket;
struct AVStream;

namespace fieldloom::media {

struct FfmpegDeleter {
    void operator()(AVCodecContext* codec) const;
    void operator()(AVFrame* frame) const;
    void operator()(AVPacket* packet) const;
};

/// Owns an FFmpeg object.
template <class T>
using Owned = std::unique_ptr<T, FfmpegDeleter>;

/// Null if FFmpeg cannot decode the stream. `threads` 0 means one for each core.
Owned<AVCodecContext> open_decoder(const AVStream& source, int threads);

/// How many cores the process may use, if that is fewer than it has.
std::optional<int> thread_limit();

/// How many threads to give a decoder or a filter: as many as the process may use, up to the most that help.
int worker_threads();

/// FFmpeg's words for one of its negative return values.
std::string error_text(int code);

}  // namespace fieldloom::media
