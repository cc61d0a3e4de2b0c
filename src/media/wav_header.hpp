#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <vector>

namespace fieldloom::media {

/// What FFmpeg does not tell about a WAV or RF64 file.
struct WavHeader {
    /// Bytes to read in place of those at `offset`.
    struct Repair {
        std::int64_t offset = 0;
        std::string bytes;
    };
    /// Set when sound goes on past the stated length, because the recorder never finished the header.
    std::optional<Repair> repair;
    bool truncated = false;                ///< The file ends before the stated length.
    std::vector<std::string> track_names;  ///< From iXML, in the order of the channels.
};

/// Empty if the stream is not a WAV file with a data chunk.
std::optional<WavHeader> read_wav_header(std::istream& file, std::int64_t file_size);

}  // namespace fieldloom::media
