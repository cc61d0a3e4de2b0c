#include "fieldloom/clients/room/sync/sources/channel_survey.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace fieldloom::clients::room {
namespace {

constexpr std::size_t frames_per_look = 13;  // A prime, so that it does not beat with tones or codec frames.
constexpr std::size_t looks_per_block = 512;
/// Microphones a few centimetres apart leave far more than this unexplained; rounding and codecs leave less.
constexpr double least_own_energy = 3e-3;
constexpr double dead_level = 1e-3;        // 30 dB below the loudest channel,
constexpr double dead_liveliness = 2;      // and never 3 dB above its own mean.
constexpr double faint_difference = 5e-3;  // 23 dB below the loudest block.

}  // namespace

ChannelSurvey::ChannelSurvey(int channels)
    : channels_(channels),
      products_(channels_ * channels_),
      block_energy_(channels_),
      loudest_block_(channels_),
      step_(channels_) {}

void ChannelSurvey::add(std::span<const float> interleaved) {
    if (channels_ < 2) return;
    for (std::size_t at = 0; at + 2 * channels_ <= interleaved.size(); at += frames_per_look * channels_) {
        for (std::size_t a = 0; a < channels_; ++a) {
            step_[a] = interleaved[at + channels_ + a] - interleaved[at + a];
            block_energy_[a] += step_[a] * step_[a];
            for (std::size_t b = 0; b <= a; ++b) products_[a * channels_ + b] += step_[a] * step_[b];
        }
        block_difference_ += (step_[0] - step_[1]) * (step_[0] - step_[1]);
        if (++block_fill_ == looks_per_block) end_block();
    }
}

void ChannelSurvey::end_block() {
    for (std::size_t a = 0; a < channels_; ++a) {
        loudest_block_[a] = std::max(loudest_block_[a], std::exchange(block_energy_[a], 0));
    }
    identical_blocks_ += block_difference_ == 0 ? 1 : 0;
    loudest_difference_ = std::max(loudest_difference_, std::exchange(block_difference_, 0));
    block_fill_ = 0;
    ++blocks_;
}

bool ChannelSurvey::is_mono_in_stereo() const {
    return channels_ == 2 && 2 * identical_blocks_ > blocks_ &&
           loudest_difference_ < faint_difference * loudest_block_[0];
}

void ChannelSurvey::merge(const ChannelSurvey& other) {
    std::ranges::transform(products_, other.products_, products_.begin(), std::plus{});
    std::ranges::transform(loudest_block_, other.loudest_block_, loudest_block_.begin(), std::ranges::max);
    blocks_ += other.blocks_;
    identical_blocks_ += other.identical_blocks_;
    loudest_difference_ = std::max(loudest_difference_, other.loudest_difference_);
}

double ChannelSurvey::correlation(std::size_t a, std::size_t b) const {
    return products_[std::max(a, b) * channels_ + std::min(a, b)] /
           std::sqrt(products_[a * channels_ + a] * products_[b * channels_ + b]);
}

bool ChannelSurvey::is_dead(std::size_t channel) const {
    const double energy = products_[channel * channels_ + channel];
    return energy == 0 || (loudest_block_[channel] < dead_level * std::ranges::max(loudest_block_) &&
                           loudest_block_[channel] * static_cast<double>(blocks_) < dead_liveliness * energy);
}

/// The share of a channel's energy that no sum of the others with positive gains explains. A mix is such a sum,
/// while a microphone is only the mix less the other microphones. Solved by coordinate descent.
double ChannelSurvey::unexplained(std::size_t channel, std::span<const std::size_t> others) const {
    constexpr int sweeps = 200;
    std::vector<double> gains(others.size());
    std::vector<double> slopes(others.size());
    std::ranges::transform(others, slopes.begin(), [&](std::size_t other) { return correlation(channel, other); });
    double left = 1;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (std::size_t i = 0; i < others.size(); ++i) {
            const double change = std::max(slopes[i], -gains[i]);
            if (change == 0) continue;
            gains[i] += change;
            left -= change * (2 * slopes[i] - change);
            for (std::size_t j = 0; j < others.size(); ++j) slopes[j] -= change * correlation(others[i], others[j]);
        }
    }
    return left;
}

std::vector<ChannelRole> ChannelSurvey::roles(const std::vector<bool>& named_mix) const {
    std::vector<ChannelRole> roles(channels_, ChannelRole::dead);
    std::vector<std::size_t> live;
    for (std::size_t channel = 0; channel < channels_; ++channel) {
        if (!is_dead(channel)) live.push_back(channel);
    }
    const bool only_mixes = std::ranges::all_of(live, [&](std::size_t channel) { return named_mix[channel]; });

    std::vector<std::size_t> distinct;
    for (const std::size_t channel : live) {
        const auto repeats = [&](std::size_t other) {
            return 1 - std::pow(correlation(channel, other), 2) < least_own_energy;
        };
        if (named_mix[channel] && !only_mixes) {
            roles[channel] = ChannelRole::mix;
        } else if (std::ranges::any_of(distinct, repeats)) {
            roles[channel] = ChannelRole::copy;
        } else {
            distinct.push_back(channel);
        }
    }
    for (const std::size_t channel : distinct) {
        std::vector<std::size_t> others = distinct;
        std::erase(others, channel);
        roles[channel] = unexplained(channel, others) < least_own_energy ? ChannelRole::mix : ChannelRole::microphone;
    }
    if (std::ranges::count(roles, ChannelRole::microphone) == 0) {
        roles[distinct.empty() ? 0 : distinct.front()] = ChannelRole::microphone;
    }
    return roles;
}

}  // namespace fieldloom::clients::room
