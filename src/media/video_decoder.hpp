#pragma once

#include <filesystem>
#include <limits>
#include <optional>

#include "fieldloom/media/frame_reader.hpp"
#include "fieldloom/media/media_info.hpp"

namespace fieldloom::media {

/// Decodes a file's picture in the order shown, from any moment on. Times are container times.
class VideoDecoder {
public:
    enum class Effort {
        exact,   ///< Every frame, on all cores.
        glance,  ///< Only frames that others are predicted from, without deblocking, on the calling thread.
    };

    VideoDecoder(std::filesystem::path path, VideoInfo video, Effort effort);

    /// Makes next() go on from a frame no later than the one showing at `time_s`, or else from the first.
    void seek(double time_s);
    /// Says that frames before the one showing at `time_s` are not wanted, so that next() may leave some out.
    /// Seeks, and returns true, where that is quicker than decoding on.
    bool skip_to(double time_s);

    /// Valid until the next call. Null at the end of what decodes.
    const AVFrame* next();
    /// When the frame that next() last gave appears.
    double time_s() const { return time_s_; }
    /// The end of the latest frame that was read since the last seek, whether or not it decodes.
    double read_until_s() const { return read_until_s_; }
    /// Whether a frame was lost or patched up since the last seek.
    bool met_damage() const { return concealed_ || frames_->damaged_packets() > 0; }

private:
    static constexpr double never = -std::numeric_limits<double>::infinity();

    void open();
    bool lands_before(double from_s, double time_s);
    bool move_file_to(double time_s);
    bool is_worth_seeking(double time_s) const;
    bool admit(const AVPacket& packet, AVCodecContext& decoder);
    double time_of_frame() const;

    std::filesystem::path path_;
    VideoInfo video_;
    Effort effort_;
    std::optional<InputFile> file_;
    std::optional<FrameReader> frames_;
    double tick_s_ = 0;
    double wanted_s_ = never;
    double superseding_s_ = never;  ///< The latest frame that was read and appears before any that is wanted.
    double key_frame_s_ = never;    ///< Where decoding began after a seek.
    double read_until_s_ = never;
    double time_s_ = never;
    bool awaits_key_frame_ = false;
    bool concealed_ = false;
};

}  // namespace fieldloom::media
