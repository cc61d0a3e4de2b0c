#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fieldloom/audio/sync/synchronise.hpp"
#include "fieldloom/audio/time_map.hpp"
#include "fieldloom/media/media_info.hpp"

// Everything known about a shoot once it is synchronised. Unless a name says otherwise, times are timeline
// seconds: the reference's clock, on which the reference starts at 0 and other devices may start earlier.
namespace fieldloom::clients::room {

struct Span {
    double start_s = 0;
    double end_s = 0;

    double duration_s() const { return end_s - start_s; }
};

/// The frames that all stems, and the mix, share.
struct Timeline {
    double start_s = 0;  ///< Of frame 0. A whole number of frames, so the reference is never resampled for it.
    std::int64_t frames = 0;
    int sample_rate = 48000;
    std::uint64_t time_reference = 0;  ///< Broadcast WAV time of frame 0.

    double end_s() const { return start_s + static_cast<double>(frames) / sample_rate; }
};

enum class PlacedBy {
    sound,
    continuation,  ///< It shares no sound, but is part of a take that does.
    offset,        ///< The user's --offset.
};

/// One input file.
struct Clip {
    std::filesystem::path input;  ///< As given, or as found under a given folder.
    std::string name;             ///< The shortest end of its path that no other clip has.
    media::MediaInfo media;
    double duration_s = 0;  ///< Of the sound as decoded; of the picture if it has none.
    /// Its map takes source seconds to the timeline. Indices in it are into Shoot::clips.
    audio::Placement placement;
    PlacedBy placed_by = PlacedBy::sound;
    /// Takes the picture's container time (see media_info.hpp) to the timeline, and covers just the picture's
    /// length: `source_s(t)` is the timestamp to show at `t`. Empty if it has no picture or is unmatched.
    audio::TimeMap picture_map;
    std::optional<std::size_t> stem;       ///< Into Shoot::stems; empty if it is unmatched or has no sound.
    std::optional<std::size_t> continues;  ///< The clip whose take it carries on without a break.
    /// Where the take's next part takes over, if the file decodes to more than that: a codec's padding.
    std::optional<std::int64_t> frames_used;
    std::vector<std::string> warnings;

    bool placed() const { return placement.status != audio::SyncStatus::unmatched; }
};

/// One aligned WAV file: all clips of a device, or of one track of a recorder that writes a file for each.
struct Stem {
    std::string name;
    std::filesystem::path path;  ///< Readable with assets::WavReader; frame 0 is at Timeline::start_s.
    int channels = 1;
    std::size_t device = 0;          ///< Equal for stems that share a clock.
    std::vector<std::size_t> clips;  ///< In order of time.
    std::vector<Span> recorded;      ///< In order. Outside them the device recorded nothing and the stem is silent.
};

/// One channel that is a source of its own: not dead, not a copy of another, not a recorder's mix.
struct Microphone {
    std::string name;  ///< Unique in the shoot.
    std::size_t stem = 0;
    int channel = 0;
    bool on_camera = false;
    bool relayed = false;  ///< A call recording: it repeats other tracks with a delay that jumps.
};

struct Camera {
    std::string name;                 ///< Unique in the shoot.
    std::vector<std::size_t> clips;   ///< Placed, each with a picture, in order of time.
    std::optional<std::size_t> stem;  ///< Its own sound.
};

/// A file or channel that is not used, and why, in words that follow its name.
struct LeftOut {
    std::string name;
    std::string reason;
    bool damaged = false;  ///< It should have been a recording.
};

struct Shoot {
    std::vector<Clip> clips;  ///< Unmatched ones too.
    std::size_t reference = 0;
    Timeline timeline;
    std::vector<Stem> stems;
    std::vector<Microphone> microphones;
    std::vector<Camera> cameras;
    std::vector<LeftOut> skipped_files;
    std::vector<LeftOut> unused_channels;
};

/// A stretch of the program that shows one camera.
struct Cut {
    Span span;
    std::optional<std::size_t> camera;  ///< Into Shoot::cameras; empty where no camera was running.
};

/// What a camera shows, as found from its picture or given with --shot and --wide.
struct Framing {
    std::vector<std::size_t> microphones;  ///< Into Shoot::microphones: the talkers in the picture.
    bool wide = false;
    bool given = false;  ///< The user said so.
};

/// The picture that the program and the timelines share.
struct ProgramFormat {
    int width = 1280;
    int height = 720;
    media::FrameRate rate;
};

/// The edit: what the program shows and the timelines hold.
struct Edit {
    ProgramFormat format;
    std::vector<Framing> framings;  ///< One for each camera.
    std::vector<Cut> cuts;          ///< In order, without gaps; empty if the shoot has no camera.
};

}  // namespace fieldloom::clients::room
