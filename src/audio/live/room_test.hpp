#pragma once

// A reverberant room whose truth is known, played to a timekeeper 10 ms at a time.
#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "fieldloom/audio/live/timekeeper.hpp"

namespace fieldloom::audio::test {

inline constexpr int true_rate = 48000;
inline constexpr int stride = 480;

/// Of variance 1.
inline float noise(std::minstd_rand& random) {
    return (static_cast<float>(random()) * 0x1p-30F - 1) * std::sqrt(3.0F);
}

/// The direct sound, a floor's reflection, and echoes that hold twice its energy and die by 60 dB in 0.45 s.
struct Echoes {
    Echoes(int direct, float gain, std::minstd_rand& random)
        : taps{{direct, gain}, {direct + 60 + random() % 60, 0.6F * gain}} {
        for (int i = 0; i < 60; ++i) {
            const auto later = static_cast<int>(200 + random() % 14000);
            taps.emplace_back(direct + later,
                              0.55F * gain * noise(random) * std::pow(10.0F, -3.0F * later / (0.45F * true_rate)));
        }
    }

    std::vector<std::pair<int, float>> taps;
};

/// The last second of a sound, in true time.
class Air {
public:
    std::span<float> next() {
        if (samples_.size() > 2 * true_rate) samples_.erase(samples_.begin(), samples_.end() - true_rate);
        samples_.resize(samples_.size() + stride);
        return std::span(samples_).last(stride);
    }
    void add_heard(const Echoes& echoes, std::span<float> heard) const {
        std::array<float, stride> sum{};
        for (const auto& [delay, gain] : echoes.taps) {
            const float* from = &samples_[samples_.size() - stride - delay];
            for (int i = 0; i < stride; ++i) sum[i] += gain * from[i];
        }
        std::ranges::transform(sum, heard, heard.begin(), std::plus{});
    }
    std::span<const float> samples() const { return samples_; }

private:
    std::vector<float> samples_ = std::vector<float>(true_rate);
};

struct Device {
    TimedSource setup;
    double drift = 0;
    double latency_s = 0;       ///< Its timestamps are late by this.
    std::array<int, 3> direct;  ///< Samples from the two talkers and the loudspeaker; 0 if it does not hear that one.
    int sample_rate = 48000;
    bool plugged = true;
    bool muted = false;
    bool stamps_show_losses = true;

    std::uint32_t epoch = 0;
    std::int64_t frame = 0;
    double origin_s = 0;  ///< The true time of frame 0.
    double unstamped_s = 0;
    std::vector<Echoes> echoes;
    Air air;
    std::optional<Resampler> resampler;
    std::vector<float> block;  ///< The latest, which ends at `frame`.

    double device_s() const { return static_cast<double>(frame) / sample_rate; }
    double true_s() const { return origin_s + device_s() / (1 + drift); }
    void lose(double seconds) {
        origin_s += seconds;
        if (!stamps_show_losses) unstamped_s += seconds;
    }
};

/// The first device is the reference. The loudspeaker's clock is true time.
class Room {
public:
    Room(std::vector<Device> given, TimingMode mode = TimingMode::passive, unsigned seed = 1)
        : devices(std::move(given)), keeper({mode, 77}), player_(keeper.call_player(true_rate)), random_(seed) {
        devices[0].setup.reference = true;
        for (Device& device : devices) {
            keeper.add_source(device.setup);
            for (const int direct : device.direct) device.echoes.emplace_back(direct, 0.5F, random_);
            device.resampler.emplace(32, 1.0 * true_rate / device.sample_rate);
        }
        if (mode != TimingMode::passive) loudspeaker_ = keeper.add_source({.loudspeaker = true});
    }

    double now_s() const { return static_cast<double>(frames_) / true_rate; }

    void replug(std::size_t index, double latency_s, int sample_rate = 48000) {
        Device& device = devices[index];
        device.plugged = true;
        device.latency_s = latency_s;
        device.sample_rate = sample_rate;
        device.resampler.emplace(32, 1.0 * true_rate / sample_rate);
        ++device.epoch;
        device.frame = 0;
        device.origin_s = now_s() + 0.00123;
    }

    /// How far the device's latest frame is put from where the direct sound of `heard` would match device `like`'s.
    double error_s(std::size_t index, std::size_t heard = 0, std::size_t like = 0) const {
        const Device& device = devices[index];
        const double path_s = 1.0 * (device.direct[heard] - devices[like].direct[heard]) / true_rate;
        return keeper.timing(index).fit.room_time_s(device.device_s()) - room_time_s(device.true_s() - path_s);
    }

    template <typename Watch>
    void run(double seconds, Watch watch) {
        for (const double end_s = now_s() + seconds; now_s() < end_s - 1e-6;) {
            step();
            watch();
        }
    }
    void run(double seconds) {
        run(seconds, [] {});
    }

    std::vector<Device> devices;
    Timekeeper keeper;
    std::array<bool, 2> talking{};
    float noise_level = 1e-4F;
    float played_peak = 0;  ///< Of the latest 10 ms.

private:
    double room_time_s(double true_s) const { return true_s * (1 + devices[0].drift); }

    /// Syllables of noise that falls off as a voice does.
    void talk(std::size_t who, std::span<float> samples) {
        if (frames_ % (25 * stride) == 0) loudness_[who] = 0.02F * (2 + noise(random_));
        const std::int64_t into = frames_ / stride % 25;
        const float level = talking[who] && into < 14 + static_cast<int>(300 * loudness_[who]) % 9 ? loudness_[who] : 0;
        for (float& sample : samples) sample = voices_[who] = 0.85F * voices_[who] + level * noise(random_);
    }

    void step() {
        for (std::size_t who = 0; who < 2; ++who) talk(who, sounds_[who].next());
        const std::span<float> played = sounds_[2].next();
        if (loudspeaker_) {
            player_.render(frames_, played);
            played_peak = std::ranges::max(played);
            keeper.add(*loudspeaker_, {0,
                                       true_rate,
                                       frames_,
                                       stride,
                                       {},
                                       {now_s(), room_time_s(now_s() - 0.004), -1e6 * devices[0].drift, 20e-6}});
        }
        frames_ += stride;
        for (std::size_t index = 0; index < devices.size(); ++index) record(index);
        keeper.advance();
    }

    void record(std::size_t index) {
        Device& device = devices[index];
        const std::span<float> heard = device.air.next();
        for (std::size_t sound = 0; sound < (loudspeaker_ ? 3 : 2); ++sound) {
            if (device.direct[sound] > 0) sounds_[sound].add_heard(device.echoes[sound], heard);
        }
        const double step = true_rate / (device.sample_rate * (1 + device.drift));
        const double left = (now_s() - device.true_s()) * true_rate;
        device.block.resize(device.plugged ? static_cast<std::size_t>(std::max(0.0, (left - 64) / step)) : 0);
        if (device.block.empty()) return;
        device.resampler->read(device.air.samples(), std::ssize(device.air.samples()) - left, step, device.block);
        for (float& sample : device.block) sample += noise_level * noise(random_);
        const ClockFit prior{device.device_s(), room_time_s(device.true_s() - device.unstamped_s) + device.latency_s,
                             index == 0 ? 0 : 1e6 * (device.drift - devices[0].drift) + 2, 50e-6};
        keeper.add(index, {device.epoch, device.sample_rate, device.frame, std::ssize(device.block),
                           device.muted ? std::span<const float>() : device.block, prior});
        device.frame += std::ssize(device.block);
    }

    CallPlayer player_;
    std::minstd_rand random_;
    std::optional<std::size_t> loudspeaker_;
    std::array<Air, 3> sounds_;
    std::array<float, 2> loudness_{};
    std::array<float, 2> voices_{};
    std::int64_t frames_ = 0;
};

}  // namespace fieldloom::audio::test
