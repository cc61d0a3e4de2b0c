#pragma once

#include <algorithm>
#include <vector>

#include "fieldloom/assets/wav.hpp"

namespace fieldloom::clients::room {

/// Gives one channel at a time of a stem, reading the disk once for all channels of a block.
class ChannelReader {
public:
    explicit ChannelReader(const std::filesystem::path& stem) : file_(stem) {}

    int sample_rate() const { return file_.sample_rate(); }

    void read(int channel, std::int64_t first_frame, std::span<float> samples) {
        const std::size_t channels = file_.channels();
        if (channels == 1) return file_.read(first_frame, samples);
        if (first_frame != first_frame_ || block_.size() != samples.size() * channels) {
            block_.resize(samples.size() * channels);
            file_.read(first_frame, block_);
            first_frame_ = first_frame;
        }
        for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = block_[i * channels + channel];
    }

private:
    assets::WavReader file_;
    std::int64_t first_frame_ = 0;
    std::vector<float> block_;
};

/// Of samples that start at `first`, which may be negative, those that a file of `count` holds.
inline std::span<const float> within_file(std::span<const float> samples, std::int64_t first, std::int64_t count) {
    const auto place = [&](std::int64_t at) {
        return samples.begin() + std::clamp<std::int64_t>(at - first, 0, std::ssize(samples));
    };
    return {place(0), place(count)};
}

}  // namespace fieldloom::clients::room
