#pragma once

#include <optional>
#include <vector>

#include "fieldloom/assets/wav.hpp"
#include "fieldloom/sound/playback.hpp"

namespace fieldloom::live {

/// Where a client's sound goes: to PipeWire, to a WAV file, to both or to neither.
class Speaker {
public:
    /// Without PipeWire it says so and stays silent. An empty `file` means none.
    Speaker(const std::string& name, bool audible, const std::filesystem::path& file);

    /// Whatever is not finite or is past full scale is made harmless. Muting does not reach the file.
    void play(std::span<const float> stereo, bool muted);
    /// Gives the file its name.
    void finish();

private:
    std::optional<sound::Playback> playback_;
    std::optional<assets::WavWriter> file_;
    std::vector<float> samples_;
    float gain_ = 0;
};

}  // namespace fieldloom::live
