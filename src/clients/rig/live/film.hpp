#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "fieldloom/clients/rig/live/camera_player.hpp"
#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/media/timecode.hpp"
#include "fieldloom/room/live/tap.hpp"

namespace fieldloom::clients::rig {

struct FilmFormat {
    int width = 1280;
    int height = 720;
    media::FrameRate rate;
    int sample_rate = 48000;
};

/// Records pictures with the mix as fragmented MP4. The sound sets the pace: where a picture is late the last one
/// stands, so the file is never more than a moment behind the room.
class Film {
public:
    Film(std::string file_name, const FilmFormat& format);

    const std::string& file_name() const { return file_name_; }
    const FilmFormat& format() const { return format_; }
    room::Output& output() { return tap_; }
    /// Makes the file.
    void begin(const std::filesystem::path& folder);

    /// From the picture thread. Frame N is at room time N over the rate. Null is black.
    void add(std::uint64_t number, Pixels pixels);

    /// Encodes what it can of the frames before room time `end_s`. One thread at a time; throws core::Failure.
    void write(double end_s);
    void finish(double end_s);

    /// Any thread may ask for these.
    std::uint64_t frames() const { return frames_; }
    std::uint64_t held_frames() const { return held_frames_; }

private:
    double time_of(std::uint64_t number) const { return static_cast<double>(number) / format_.rate.hz(); }
    double heard_s() const;
    void listen();
    void read_sound(std::int64_t first_frame, std::span<float> interleaved);
    bool take_picture();
    void encode();

    std::string file_name_;
    FilmFormat format_;
    room::Tap tap_;
    std::deque<float> sound_;  ///< Interleaved stereo.
    std::int64_t sound_first_ = 0;

    std::mutex mutex_;
    std::deque<std::pair<std::uint64_t, Pixels>> waiting_;

    const Codecs& codecs_ = codecs();
    std::unique_ptr<FilmEncoder> encoder_;
    Pixels black_;
    Pixels shown_;
    std::atomic<std::uint64_t> frames_ = 0;
    std::atomic<std::uint64_t> held_frames_ = 0;
};

}  // namespace fieldloom::clients::rig
