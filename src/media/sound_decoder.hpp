#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fieldloom/media/media_info.hpp"
#include "fieldloom/media/side_by_side.hpp"

namespace fieldloom::media {

/// From this source second on, until the next stamp, container time runs on from `container_s`.
struct Stamp {
    double source_s = 0;
    double container_s = 0;
};

/// Streams a file's sound as floats, from the first sample that FFmpeg decodes, in the rate and channels that
/// probing found, whatever the stream changes to later. Samples that are not numbers become silence.
class SoundDecoder {
public:
    SoundDecoder(const std::filesystem::path& path, const SoundInfo& sound);
    ~SoundDecoder();

    /// Fills the span with interleaved frames and returns how many; fewer than fit only at the end.
    std::size_t read(std::span<float> interleaved);

    /// Where timestamps have jumped against the count of samples so far. The first is at source second 0.
    const std::vector<Stamp>& stamps() const;
    /// What was wrong with the file, in words that follow its name. Ask at the end.
    std::vector<std::string> warnings() const;

private:
    class Stream;

    SoundInfo sound_;
    std::vector<std::unique_ptr<Stream>> streams_;
    SideBySide channels_;
    std::int64_t frames_ = 0;
};

}  // namespace fieldloom::media
