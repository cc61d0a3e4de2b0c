#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "fieldloom/audio/fft.hpp"
#include "fieldloom/audio/live/calls.hpp"
#include "fieldloom/audio/resampler.hpp"
#include "fieldloom/audio/sync/signal.hpp"

namespace fieldloom::audio {

/// The last seconds of a live source on its track: its own clock, shifted by whole samples so that it runs on
/// across a restart of its counter. One thread at a time.
class RecentSound : public Signal {
public:
    static constexpr std::int64_t capacity = 1 << 18;

    /// Forgets all. The next frames are those from `device_s` on, and lie within a sample of `track_s`.
    virtual void restart(int sample_rate, double device_s, double track_s);
    /// `mono` may be empty, for silence.
    virtual void append(std::int64_t device_frame, std::int64_t frames, std::span<const float> mono) = 0;
    /// Whether it holds more than digital silence, however steady.
    virtual bool is_audible(double time_s, double reach_s) const = 0;
    /// What calls are taken out of: itself, and then any channels that count as microphones of their own.
    virtual std::vector<const Signal*> ears() const { return {this}; }

    double first_s() const { return static_cast<double>(first()) / analysis_rate; }
    double end_s() const { return static_cast<double>(end_) / analysis_rate; }
    /// Track time less device time.
    double shift_s() const { return static_cast<double>(shift_) / analysis_rate; }

protected:
    std::int64_t first() const { return std::max(start_, end_ - capacity); }

    int sample_rate_ = 0;
    std::int64_t shift_ = 0;
    std::int64_t start_ = 0;
    std::int64_t end_ = 0;
};

/// A mono copy of what a source heard, at the analysis rate.
class HeardSound final : public RecentSound {
public:
    /// It also keeps that many channels apart.
    explicit HeardSound(std::size_t channels = 0) {
        while (channels_.size() < channels) channels_.push_back(std::make_unique<HeardSound>());
    }

    /// Those channels, beside the mean that append() takes. Empty for silence.
    void append_channels(std::int64_t device_frame, std::int64_t frames, std::span<const float> interleaved);
    std::vector<const Signal*> ears() const override;
    void restart(int sample_rate, double device_s, double track_s) override;
    void append(std::int64_t device_frame, std::int64_t frames, std::span<const float> mono) override;
    void read(std::int64_t first, std::span<float> samples) const override;
    bool has_sound(double time_s, double reach_s) const override { return count(time_s, reach_s, Level::sound) >= 2; }
    bool is_audible(double time_s, double reach_s) const override { return count(time_s, reach_s, Level::floor) >= 2; }

    /// Whether anything stood out lately below the calls' band, as speech does.
    bool has_voice(double within_s) const { return count(end_s(), within_s, Level::voice) > 0; }

private:
    enum class Level : std::uint8_t { nothing, floor, sound, voice };
    static constexpr std::int64_t step_size = 256;

    void judge_step(std::int64_t step);
    int count(double time_s, double reach_s, Level least) const;

    std::vector<std::unique_ptr<HeardSound>> channels_;
    std::optional<Resampler> resampler_;
    std::vector<float> input_;
    std::int64_t input_first_ = 0;
    std::vector<float> ring_ = std::vector<float>(capacity);
    std::array<Level, capacity / step_size> levels_{};
    RealFft fft_{2 * step_size};
    std::span<const float> window_ = hann_window(2 * step_size);
    std::array<float, 3> powers_{};
    std::array<float, 3> floors_{};
    int audible_steps_ = 0;
};

/// What the loudspeaker plays, which is known for its future too.
class PlayedCalls final : public RecentSound {
public:
    PlayedCalls(std::uint32_t key, double level_db) : song_(key, static_cast<int>(analysis_rate), level_db) {}

    void restart(int sample_rate, double device_s, double track_s) override;
    void append(std::int64_t device_frame, std::int64_t frames, std::span<const float> mono) override;
    void read(std::int64_t first, std::span<float> samples) const override;
    bool has_sound(double time_s, double reach_s) const override;
    bool is_audible(double time_s, double reach_s) const override { return has_sound(time_s, reach_s); }

    /// Both take effect a little later, since the player runs ahead of what has been appended.
    void start();
    void stop();
    bool is_calling() const { return calling_; }
    /// Changes whenever the future does.
    int revision() const { return revision_; }
    const CallTurn& turn() const { return turn_; }

private:
    CallSong song_;
    CallTurn turn_;
    std::deque<std::pair<double, double>> turns_;  ///< In device time.
    bool calling_ = false;
    int revision_ = 0;
};

}  // namespace fieldloom::audio
