#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace fieldloom::room {

enum class TrackKind {
    raw,     ///< A source, aligned and otherwise as it came.
    stem,    ///< A source after whatever processing the rig asks for; with none, the same samples as its raw track.
    mix,     ///< Stereo.
    bed,     ///< First-order AmbiX: W, Y, Z, X.
    folded,  ///< The bed in stereo.
};

/// Tracks are numbered from 0 in the order in which they appear, and none ever leaves.
struct Track {
    std::size_t index = 0;
    TrackKind kind = TrackKind::stem;
    std::string name;        ///< The source's, or "mix", "bed" or "bed-stereo".
    std::size_t source = 0;  ///< Of a raw track or a stem: its place in Status::sources. The rig's come first.
    int channels = 1;
    bool processed = false;          ///< A stem that differs from its raw track.
    std::vector<std::string> steps;  ///< What makes it differ, in order and in words.
};

struct TrackSound {
    std::span<const float> interleaved;  ///< Silent in a gap.
    bool present = true;                 ///< False if any of it is a gap.
};

/// The same stretch of every track. Blocks follow each other with no break, whatever the sources do.
struct FinishedBlock {
    std::int64_t first_frame = 0;  ///< Room time is this over the rig's sample rate. A run starts at 0.
    int frames = 0;
    double due_s = 0;                    ///< The host time of its first frame, plus the output delay.
    std::span<const TrackSound> tracks;  ///< By index. It may lack the newest that add_track() announced.
};

/// Takes finished sound.
class Output {
public:
    virtual ~Output() = default;

    /// Comes before any block that holds the track, never on the audio thread, and possibly while take() runs.
    virtual void add_track(const Track& track) = 0;
    /// On the audio thread: no allocation, lock or wait. The samples last for the call.
    virtual void take(const FinishedBlock& block) noexcept = 0;
};

constexpr int block_frames = 256;  ///< Of every finished block.
constexpr std::size_t most_tracks = 2 * 64 + 3;

}  // namespace fieldloom::room
