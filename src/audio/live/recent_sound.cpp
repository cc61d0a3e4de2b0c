#include "fieldloom/audio/live/recent_sound.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace fieldloom::audio {
namespace {

/// The first band ends well below the calls.
constexpr std::array<double, 4> band_edges_hz{140, 1500, 4000, 9500};
constexpr float wildest_sample = 100;
constexpr float inaudible_power = 1e-12F;
/// For each step: 1.2 dB a second.
constexpr float floor_rise = 1.003F;
constexpr double for_ever = std::numeric_limits<double>::infinity();

}  // namespace

void RecentSound::restart(int sample_rate, double device_s, double track_s) {
    sample_rate_ = sample_rate;
    shift_ = std::llround((track_s - device_s) * analysis_rate);
    start_ = end_ = static_cast<std::int64_t>(std::ceil(device_s * analysis_rate)) + shift_;
}

void HeardSound::restart(int sample_rate, double device_s, double track_s) {
    if (sample_rate != sample_rate_) resampler_.emplace(32, sample_rate / analysis_rate);
    RecentSound::restart(sample_rate, device_s, track_s);
    input_.assign(resampler_->reach(), 0.0F);
    input_first_ = std::llround(device_s * sample_rate) - resampler_->reach();
    audible_steps_ = 0;
    for (const auto& channel : channels_) channel->restart(sample_rate, device_s, track_s);
}

void HeardSound::append_channels(std::int64_t device_frame, std::int64_t frames, std::span<const float> interleaved) {
    const std::size_t width = channels_.size();
    for (std::size_t channel = 0; channel < width; ++channel) {
        std::vector<float> row(interleaved.size() / width);
        for (std::size_t frame = 0; frame < row.size(); ++frame) row[frame] = interleaved[frame * width + channel];
        channels_[channel]->append(device_frame, frames, row);
    }
}

std::vector<const Signal*> HeardSound::ears() const {
    std::vector<const Signal*> all{this};
    for (const auto& channel : channels_) all.push_back(channel.get());
    return all;
}

void HeardSound::append(std::int64_t device_frame, std::int64_t frames, std::span<const float> mono) {
    if (device_frame - input_first_ - std::ssize(input_) > sample_rate_) {
        const double device_s = static_cast<double>(device_frame) / sample_rate_;
        restart(sample_rate_, device_s, device_s + shift_s());
    }
    input_.resize(device_frame - input_first_);
    // One wild sample would otherwise spoil a fingerprint for good.
    const auto tame = [](float sample) { return std::abs(sample) < wildest_sample ? sample : 0; };
    std::ranges::transform(mono, std::back_inserter(input_), tame);
    input_.resize(device_frame + frames - input_first_);

    const double step = sample_rate_ / analysis_rate;
    const auto position = [&] { return static_cast<double>(end_ - shift_) * step - static_cast<double>(input_first_); };
    while (true) {
        const std::int64_t count = step_size - (end_ & (step_size - 1));
        if (position() + static_cast<double>(count) * step + resampler_->reach() >= static_cast<double>(input_.size()))
            break;
        resampler_->read(input_, position(), step, std::span(ring_).subspan(end_ & (capacity - 1), count));
        end_ += count;
        judge_step(end_ / step_size - 1);
    }
    const std::int64_t used = std::max<std::int64_t>(0, static_cast<std::int64_t>(position()) - resampler_->reach());
    input_.erase(input_.begin(), input_.begin() + used);
    input_first_ += used;
}

void HeardSound::judge_step(std::int64_t step) {
    read(end_ - 2 * step_size, fft_.samples());
    apply_window(fft_.samples(), window_, fft_.samples());
    fft_.forward();
    constexpr double bins_per_hz = 2 * step_size / analysis_rate;
    std::array<float, 3> powers{};
    for (std::size_t band = 0; band < powers.size(); ++band) {
        const auto end = static_cast<std::size_t>(band_edges_hz[band + 1] * bins_per_hz);
        for (auto i = static_cast<std::size_t>(band_edges_hz[band] * bins_per_hz) + 1; i <= end; ++i) {
            powers[band] += std::norm(fft_.bins()[i]);
        }
    }
    Level& level = levels_[step & (levels_.size() - 1)];
    level = powers[0] + powers[1] + powers[2] > inaudible_power ? Level::floor : Level::nothing;
    // The steps at either edge of digital silence are half empty, and would drag the floor down.
    audible_steps_ = level == Level::floor ? std::min(audible_steps_ + 1, 4) : 0;
    for (std::size_t band = powers.size(); band-- > 0;) {
        const float earlier = powers_[band];
        powers_[band] = audible_steps_ < 4 ? powers[band] : earlier + 0.4F * (powers[band] - earlier);
        if (audible_steps_ < 4) continue;
        floors_[band] =
            std::max(inaudible_power, floors_[band] > 0 ? std::min(floors_[band] * floor_rise, earlier) : earlier);
        if (powers_[band] > 4 * floors_[band]) level = Level::sound;
    }
    // A gate leaves no floor, and then a little of the calls shows in every band.
    if (level == Level::sound && powers_[0] > std::max(6 * floors_[0], 1e-3F * (powers_[1] + powers_[2])))
        level = Level::voice;
}

int HeardSound::count(double time_s, double reach_s, Level least) const {
    const auto step_at = [&](double at_s) {
        const auto at = std::clamp<std::int64_t>(std::llround(at_s * analysis_rate), first(), end_);
        return static_cast<std::int64_t>(std::floor(static_cast<double>(at) / step_size));
    };
    int found = 0;
    for (std::int64_t step = step_at(time_s - reach_s), end = step_at(time_s + reach_s); step < end; ++step) {
        found += levels_[step & (levels_.size() - 1)] >= least ? 1 : 0;
    }
    return found;
}

void HeardSound::read(std::int64_t first, std::span<float> samples) const {
    std::ranges::fill(samples, 0.0F);
    const std::int64_t end = std::min(end_, first + std::ssize(samples));
    for (std::int64_t at = std::max(first, this->first()); at < end;) {
        const std::int64_t count = std::min(end - at, capacity - (at & (capacity - 1)));
        std::copy_n(&ring_[at & (capacity - 1)], count, &samples[at - first]);
        at += count;
    }
}

void PlayedCalls::restart(int sample_rate, double device_s, double track_s) {
    RecentSound::restart(sample_rate, device_s, track_s);
    // The turns are on a clock that is gone.
    turns_.clear();
    turn_.until_s = 0;
    calling_ = false;
    ++revision_;
}

void PlayedCalls::append(std::int64_t device_frame, std::int64_t frames, std::span<const float> /*mono*/) {
    end_ = std::llround(static_cast<double>(device_frame + frames) * analysis_rate / sample_rate_) + shift_;
}

void PlayedCalls::read(std::int64_t first, std::span<float> samples) const {
    std::ranges::fill(samples, 0.0F);
    for (const auto& [from_s, until_s] : turns_) song_.add(first - shift_, from_s, until_s, samples);
}

bool PlayedCalls::has_sound(double time_s, double reach_s) const {
    const double device_s = time_s - shift_s();
    return std::ranges::any_of(
        turns_, [&](const auto& turn) { return turn.first < device_s + reach_s && turn.second > device_s - reach_s; });
}

void PlayedCalls::start() {
    constexpr double notice_s = 0.1;
    constexpr std::size_t most_turns = 8;
    if (turns_.size() == most_turns) turns_.pop_front();
    turns_.emplace_back(end_s() - shift_s() + notice_s, for_ever);
    turn_.from_s = turns_.back().first;
    turn_.until_s = for_ever;
    calling_ = true;
    ++revision_;
}

void PlayedCalls::stop() {
    constexpr double notice_s = 0.03;
    turn_.until_s = turns_.back().second = end_s() - shift_s() + notice_s;
    calling_ = false;
    ++revision_;
}

}  // namespace fieldloom::audio
