#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "fieldloom/audio/calibration.hpp"
#include "fieldloom/audio/dsp/chain.hpp"
#include "fieldloom/room/live/lane.hpp"
#include "fieldloom/room/live/output.hpp"

namespace fieldloom::room {

/// Turns the lanes' aligned sound into every track of the room, a block at a time.
class Desk {
public:
    /// Throws core::BadInput if the rig's processing cannot be done, or not within its delay.
    Desk(const Rig& rig, const std::optional<audio::RigCalibration>& calibration);
    ~Desk();

    /// How many sources it has room for, guests included.
    std::size_t capacity() const { return first_inputs_.size() - 1; }
    /// By how many frames the lanes are read ahead of the block that leaves.
    std::int64_t lead() const { return lead_; }

    /// Before the first block.
    void add_output(Output& output);
    /// At any time, but from one thread at a time. The lane must outlive the desk.
    void add_lane(Lane& lane, std::size_t source, const std::string& name);

    const std::vector<Track>& tracks() const { return tracks_; }

    /// On the audio thread. Blocks before frame 0 only prime the processing.
    void receive(RoomClock& clock) noexcept;
    void finish_block(std::int64_t first_frame, double due_s) noexcept;

    /// Any thread may ask, and one at a time may steer.
    bool is_talking(std::size_t source) const;
    audio::dsp::Chain& chain() { return *chain_; }

private:
    struct Strip;

    void announce(Track track);
    void align(Strip& strip, std::int64_t first_frame) noexcept;
    std::span<float> row(std::size_t index) { return std::span(rows_).subspan(index * block_frames, block_frames); }
    std::span<const float> interleave(std::size_t first_row, std::size_t rows, std::span<float> interleaved) noexcept;

    const Rig& rig_;
    audio::dsp::ChainSetup setup_;
    std::vector<std::size_t> first_inputs_;  ///< Each source's first input of the chain, and then their number.
    std::int64_t lead_ = 0;
    std::unique_ptr<audio::dsp::Chain> chain_;
    std::vector<float> rows_;  ///< One for each input of the chain, then the mix, the bed and its fold-down.
    std::vector<audio::dsp::StemInput> inputs_;
    std::vector<std::span<float>> stems_;
    std::vector<float> mix_, bed_, folded_;

    std::vector<Output*> outputs_;
    std::vector<Track> tracks_;
    std::array<std::unique_ptr<Strip>, most_sources> strips_;
    std::atomic<std::size_t> strip_count_ = 0;
    std::array<TrackSound, most_tracks> sounds_;
};

}  // namespace fieldloom::room
