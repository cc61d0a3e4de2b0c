#pragma once

#include <span>
#include <vector>

namespace fieldloom::clients::room {

enum class ChannelRole {
    microphone,
    dead,  ///< Silent, or steady noise far below the other channels.
    copy,  ///< Another channel again, at any gain and polarity.
    mix,   ///< A sum of other channels.
};

/// Finds out which channels of one device are microphones of their own.
class ChannelSurvey {
public:
    ChannelSurvey() = default;
    explicit ChannelSurvey(int channels);

    void add(std::span<const float> interleaved);
    /// Takes in another take of the same device.
    void merge(const ChannelSurvey& other);

    /// `named_mix` marks the channels that the recorder calls a mix. At least one channel is a microphone.
    std::vector<ChannelRole> roles(const std::vector<bool>& named_mix) const;

    /// Whether two channels are one signal: identical most of the time, and never apart by more than faint noise.
    bool is_mono_in_stereo() const;

private:
    void end_block();
    double correlation(std::size_t a, std::size_t b) const;
    bool is_dead(std::size_t channel) const;
    double unexplained(std::size_t channel, std::span<const std::size_t> others) const;

    std::size_t channels_ = 0;
    /// Products of the channels' first differences, which keep hum and rumble from making channels look alike.
    std::vector<double> products_;
    std::vector<double> block_energy_;
    std::vector<double> loudest_block_;
    std::size_t block_fill_ = 0;
    std::size_t blocks_ = 0;
    std::vector<double> step_;
    double block_difference_ = 0;  ///< Between the first two channels.
    double loudest_difference_ = 0;
    std::size_t identical_blocks_ = 0;
};

}  // namespace fieldloom::clients::room
