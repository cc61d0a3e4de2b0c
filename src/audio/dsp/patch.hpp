#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "fieldloom/audio/dsp/step.hpp"

namespace fieldloom::audio::dsp {

/// A user's effect, compiled and ready to run on one stem.
class Patch {
public:
    virtual ~Patch() = default;
    virtual void process(const Step& in, Step& out) noexcept = 0;
};

/// Whether a patch's output is finite, and no more than 30 dB over full scale.
inline bool is_sane(const Step& samples) {
    return std::ranges::all_of(samples, [](float sample) { return std::abs(sample) < 32; });
}

struct CompiledPatch {
    std::unique_ptr<Patch> patch;  ///< Null if there is a problem.
    std::string problem;
    std::vector<std::filesystem::path> imports;
};

}  // namespace fieldloom::audio::dsp

/// The entry point of the module faust.so. `source` is the text of `file`.
extern "C" [[gnu::visibility("default")]] void fieldloom_compile_patch(
    const std::filesystem::path& file, const std::string& source, int sample_rate,
    fieldloom::audio::dsp::CompiledPatch& result) noexcept;
