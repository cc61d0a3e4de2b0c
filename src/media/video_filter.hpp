#pragma once

#include <memory>
#include <string>

#include "fieldloom/media/ffmpeg.hpp"

struct AVFilterContext;
struct AVFilterGraph;

namespace fieldloom::media {

/// A chain of FFmpeg's video filters, for frames of one size and pixel format.
class VideoFilter {
public:
    /// `chain` is in FFmpeg's filter syntax, and must hold no text from a user or a file.
    /// Throws core::Failure if the filters cannot take such frames.
    VideoFilter(const AVFrame& like, const std::string& chain);

    bool takes(const AVFrame& frame) const;
    /// Colour tags do not go in, so no filter converts colour unasked.
    void push(const AVFrame& frame, double time_s);
    /// Lets out the frames that wait for a successor.
    void close();
    /// Moves the next frame into `frame`. False if the filters need more, or have no more.
    bool pull(AVFrame& frame);
    /// Of a frame that pull() gave.
    double time_s(const AVFrame& frame) const;

private:
    struct GraphDeleter {
        void operator()(AVFilterGraph* graph) const;
    };

    std::unique_ptr<AVFilterGraph, GraphDeleter> graph_;
    AVFilterContext* source_ = nullptr;
    AVFilterContext* sink_ = nullptr;
    int width_;
    int height_;
    int format_;
};

}  // namespace fieldloom::media
