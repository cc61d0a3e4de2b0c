#pragma once

#include <mutex>

#include "fieldloom/bus/consumer.hpp"
#include "fieldloom/obs-plugin/playhead.hpp"

namespace fieldloom::obs {

/// The sounds of one bus, on a consumer's clock. It knows nothing of OBS.
class SoundFeed {
public:
    SoundFeed(std::string bus, const bus::Request& introduction, std::uint32_t sample_rate);

    /// These belong to one thread, which is not the audio thread.
    void attend();
    /// Null while there is no producer.
    const bus::Setup* setup() const;
    std::string problem() const { return consumer_.problem(); }

    /// One of the consumer's blocks. They are numbered alike for every voice.
    struct Block {
        std::int64_t number = 0;
        double start_s = 0;  ///< As Playhead::advance() takes it.
        std::span<float* const> outputs;
        std::size_t frames = 0;
    };

    /// Adds the sound that bus::key_of() names to the outputs, if there is one.
    void play(Voice& voice, const std::string& key, const Block& block);

private:
    /// All that belongs to one producer.
    struct Reel {
        audio::Resampler resampler;
        Playhead playhead;
        std::shared_ptr<const bus::Attachment> attachment;
        std::vector<std::string> keys;
        std::optional<bus::ClockLine> clock;
        std::int64_t block = INT64_MIN;
        Stretch stretch;
    };

    bus::Consumer consumer_;
    std::uint32_t sample_rate_;
    double attached_s_ = 0;
    std::mutex mutex_;  ///< attend() holds it only to swap pointers.
    std::unique_ptr<Reel> reel_;
};

}  // namespace fieldloom::obs
