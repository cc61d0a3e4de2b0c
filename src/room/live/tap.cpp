#include "fieldloom/room/live/tap.hpp"

namespace fieldloom::room {

struct Tap::Lane {
    Lane(Track of, std::size_t block_samples, std::size_t blocks)
        : track(std::move(of)), samples(block_samples * blocks), block(block_samples) {}

    Track track;
    Queue<float> samples;
    std::vector<float> block;  ///< Empty if the track is not wanted.
};

Tap::Tap(std::function<bool(const Track&)> wanted, std::int64_t frames)
    : wanted_(std::move(wanted)), blocks_(frames / block_frames + 1), headers_(blocks_) {}

Tap::~Tap() = default;

void Tap::add_track(const Track& track) {
    const std::size_t samples = wanted_(track) ? block_frames * track.channels : 0;
    // One block more than the headers, since the reader frees a header before its samples.
    lanes_[track.index] = std::make_unique<Lane>(track, samples, blocks_ + 1);
}

void Tap::take(const FinishedBlock& block) noexcept {
    if (headers_.room() == 0) return;
    Header header{block.first_frame, block.due_s, block.tracks.size()};
    for (std::size_t index = 0; index < block.tracks.size(); ++index) {
        header.present[index] = block.tracks[index].present;
        if (!lanes_[index]->block.empty()) lanes_[index]->samples.push_all(block.tracks[index].interleaved);
    }
    headers_.push(header);
}

const FinishedBlock* Tap::next() {
    Header header;
    if (!headers_.pop(header)) return nullptr;
    for (std::size_t index = 0; index < header.tracks; ++index) {
        Lane& lane = *lanes_[index];
        if (!lane.block.empty()) lane.samples.pop_all(lane.block);
        sounds_[index] = {lane.block, header.present[index]};
    }
    block_ = {header.first_frame, block_frames, header.due_s, std::span(sounds_).first(header.tracks)};
    return &block_;
}

const Track& Tap::track(std::size_t index) const {
    return lanes_[index]->track;
}

}  // namespace fieldloom::room
