#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

/// The edit as every editor's format needs it: whole frames, at normal speed. Frame 0 is the stems' first sample.
struct Sequence {
    struct File {
        std::filesystem::path path;  ///< Absolute.
        media::Timecode start;       ///< At the file's own rate; for sound, at the sequence's.
        double duration_s = 0;
        int width = 0;  ///< 0 for sound.
        int height = 0;
        int channels = 0;  ///< 0 for a picture, whose own sound is never used.
    };

    /// Every count is in the sequence's frames, whatever the file's rate: Premiere and Resolve read them so.
    struct Item {
        std::size_t file = 0;
        std::int64_t start = 0;
        std::int64_t frames = 0;
        std::int64_t in = 0;    ///< From the file's first frame.
        double exact_in_s = 0;  ///< For formats that need no whole frames.
        bool enabled = true;
        std::optional<std::size_t> link;  ///< Shared by a piece of picture and the same piece of its camera's stem.
    };

    struct Channel {
        int index = 0;
        std::string name;
    };

    struct Track {
        std::string name;
        std::vector<Item> items;  ///< In order, never overlapping.
        bool muted = false;
        std::vector<Channel> microphones;  ///< Empty for picture, and for sound that plays as it is.
    };

    std::string name;
    int width = 0;
    int height = 0;
    media::Timecode start;  ///< Gives the rate too.
    std::int64_t frames = 0;
    int sample_rate = 0;
    std::vector<File> files;
    std::vector<Track> video;  ///< One for each camera.
    std::vector<Track> audio;  ///< The mix, then each stem, muted.
};

/// A camera's clock drifts against the stems, so its clips are split, and slip by a frame, wherever
/// they would be more than half a frame out. They are also split at every cut to or from them.
Sequence make_sequence(const Shoot& shoot, const Edit& edit, const std::filesystem::path& mix);

/// "file:///...", with every byte that a URL reserves percent-encoded.
std::string file_url(const std::filesystem::path& absolute);

std::string otio_text(const Sequence& sequence);
/// Final Cut Pro 7 XML (xmeml), which Premiere and Resolve import.
std::string fcp_xml_text(const Sequence& sequence);
/// A Reaper project, to be saved in the folder of the stems.
std::string reaper_text(const Sequence& sequence);

}  // namespace fieldloom::clients::room
