#pragma once

#include <memory>
#include <string>

struct AVFrame;

namespace fieldloom::media {

/// A chain of FFmpeg's video filters, for frames of one size and pixel format.
class VideoFilter {
public:
    virtual ~VideoFilter() = default;

    virtual bool takes(const AVFrame& frame) const = 0;
    /// Colour tags do not go in, so no filter converts colour unasked.
    virtual void push(const AVFrame& frame, double time_s) = 0;
    /// Lets out the frames that wait for a successor.
    virtual void close() = 0;
    /// Moves the next frame into `frame`. False if the filters need more, or have no more.
    virtual bool pull(AVFrame& frame) = 0;
    /// Of a frame that pull() gave.
    virtual double time_s(const AVFrame& frame) const = 0;
};

/// `chain` is in FFmpeg's filter syntax, and must hold no text from a user or a file. The first call loads
/// libavfilter. Throws core::Failure if the filters cannot take such frames.
std::unique_ptr<VideoFilter> make_video_filter(const AVFrame& like, const std::string& chain);

}  // namespace fieldloom::media

/// The entry point of the module that holds libavfilter. The caller owns the result.
extern "C" [[gnu::visibility("default")]] fieldloom::media::VideoFilter* fieldloom_video_filter(const AVFrame& like,
                                                                                                const char* chain);
