#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "fieldloom/clients/room/sync/shoot.hpp"
#include "fieldloom/media/sound_decoder.hpp"

namespace fieldloom::clients::room {

/// Reads the parts of one lane of a take as one recording, with one file open at a time.
class LaneReader {
public:
    /// What reading a part to its end showed.
    struct Part {
        std::int64_t frames = 0;
        std::vector<media::Stamp> stamps;
        std::vector<std::string> warnings;
    };

    /// `clips` must outlive the reader. `parts` are indices into it, of clips with sound of one format.
    LaneReader(std::span<const Clip> clips, std::vector<std::size_t> parts);

    /// Fills the span with interleaved frames and returns how many; fewer than fit only at the end.
    std::size_t read(std::span<float> interleaved);

    const std::vector<Part>& finished_parts() const { return finished_; }

private:
    std::span<const Clip> clips_;
    std::vector<std::size_t> parts_;
    std::unique_ptr<media::SoundDecoder> decoder_;
    std::int64_t frames_ = 0;  ///< Read from the open part.
    std::vector<Part> finished_;
};

/// The sound of a clip that is known to have some.
const media::SoundInfo& sound_of(const Clip& clip);

}  // namespace fieldloom::clients::room
