#pragma once

#include <memory>
#include <span>

#include "fieldloom/audio/dsp/setup.hpp"

namespace fieldloom::audio::dsp {

/// One source's aligned samples for a block.
struct StemInput {
    /// As long as the block, or empty if the source is absent. 32 or more zeros in a row are a gap too.
    std::span<const float> samples;
    /// False while only timestamps place it. When it locks, its sound moves, and its bleed is learnt anew.
    bool is_locked = true;
    /// It holds calls and no voice. The mix then takes only what lies below them, and does not raise it.
    bool has_calls = false;
};

/// Where a block's results go. Each span is as long as the block, or empty if it is not wanted.
struct Outputs {
    std::span<const std::span<float>> stems;  ///< Corrected, separated and patched: none, or one for each source.
    std::span<float> mix;                     ///< Mono, at the set loudness when two channels carry it.
    std::array<std::span<float>, 4> bed;      ///< AmbiX: W, Y, Z, X with SN3D weights. Silent without ChainSetup::bed.
    std::array<std::span<float>, 2> stereo;   ///< The bed folded down to left and right.
};

/// All that happens to aligned stems: response correction, separation and patches, then the mix and the bed.
/// The results do not depend on how the samples are cut into blocks.
class Chain {
public:
    /// Allocates all that it will need, and compiles the patches. Throws BadInput for a set-up past the limits, or a
    /// patch that does not compile.
    explicit Chain(const ChainSetup& setup);
    ~Chain();

    /// How many samples every output is behind the input: under 5 ms at 48 kHz, and about 50 ms with separation.
    static std::size_t latency(const ChainSetup& setup);

    /// Takes `frames` samples, any number, of each source. For one thread; never allocates, locks or throws.
    /// A stem is silent where its source was absent. An output may be the memory of an input.
    void process(std::size_t frames, std::span<const StemInput> inputs, const Outputs& outputs) noexcept;

    /// Whether the source's own talker speaks in the latest input, rather than bleed or noise. Any thread.
    bool is_talking(std::size_t source) const noexcept;

    /// Moves a source's talker in the bed, which glides there. One thread at a time, which may be any.
    void steer(std::size_t source, const Position& talker) noexcept;
    /// The same for whoever speaks now: of several, the one whose microphone is nearest.
    void steer(const Position& talker) noexcept;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::audio::dsp
