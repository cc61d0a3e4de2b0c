#include "fieldloom/media/side_by_side.hpp"

#include <algorithm>

namespace fieldloom::media {

void SideBySide::add(int channels, Source source) {
    lanes_.push_back({static_cast<std::size_t>(channels), std::move(source)});
    channels_ += channels;
}

std::size_t SideBySide::read(std::span<float> interleaved) {
    if (lanes_.size() == 1) return lanes_.front().source(interleaved);
    const std::size_t stride = channels_;
    const std::size_t wanted = interleaved.size() / stride;
    std::size_t longest = 0;
    float* column = interleaved.data();
    for (const Lane& lane : lanes_) {
        block_.resize(wanted * lane.channels);
        const std::size_t got = lane.source(block_);
        std::ranges::fill(std::span(block_).subspan(got * lane.channels), 0.0F);
        for (std::size_t channel = 0; channel < lane.channels; ++channel, ++column) {
            for (std::size_t i = 0; i < wanted; ++i) column[i * stride] = block_[i * lane.channels + channel];
        }
        longest = std::max(longest, got);
    }
    return longest;
}

}  // namespace fieldloom::media
