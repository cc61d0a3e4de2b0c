#pragma once

#include <vector>

#include "fieldloom/audio/fft.hpp"
#include "fieldloom/audio/locate/array.hpp"

namespace fieldloom::audio {

/// Cuts an array's channels into frames and keeps only each bin's phase, as the phase transform of Knapp and Carter
/// (1976) does. Unlike theirs, a bin counts by the share of its power that is new: what noise and the echoes of earlier
/// frames do not explain has come straight from a source.
class Onsets {
public:
    static constexpr double highest_hz = 7800;

    /// Frames last about `frame_s`, and a quarter of that lies between them. Channels' own delays are taken out.
    Onsets(const Array& array, int sample_rate, double frame_s);

    /// Each channel must get the same number of samples before next() is called.
    void append(std::size_t microphone, std::span<const float> samples);
    /// Goes on to the next frame, if all of it has come.
    bool next();

    /// Of the frame's middle, from the first sample.
    double time_s() const;
    double hop_s() const { return static_cast<double>(size_) / 4 / sample_rate_; }
    std::size_t frame_size() const { return size_; }
    double bin_hz() const { return sample_rate_ / static_cast<double>(size_); }
    std::size_t bins() const { return bins_; }

    /// A product of two of these has its weight as its magnitude.
    std::span<const Complex> phases(std::size_t microphone) const { return channels_[microphone].phases; }
    std::span<const float> magnitudes(std::size_t microphone) const { return channels_[microphone].magnitudes; }
    /// With a magnitude of 1, or 0 where there is no sound at all.
    Complex plain_phase(std::size_t microphone, std::size_t bin) const { return channels_[microphone].plain[bin]; }

private:
    struct Channel {
        std::vector<float> waiting;
        std::vector<Complex> advance;  ///< Takes out what is left of the delay after whole samples.
        std::vector<Complex> plain;
        std::vector<Complex> phases;
        std::vector<float> magnitudes;
        std::vector<float> power;
        std::vector<float> echo;
        std::vector<float> smoothed;
        std::vector<float> least;  ///< Of the smoothed power, in this stretch of time and in the one before.
        std::vector<float> least_before;
    };

    void weigh(Channel& channel);

    double sample_rate_;
    std::size_t size_;
    std::size_t bins_;
    RealFft fft_;
    std::span<const float> window_;
    std::vector<Channel> channels_;
    std::size_t first_sample_ = 0;  ///< Of the next frame, among those waiting.
    std::size_t frames_ = 0;
    double lead_s_ = 0;
};

}  // namespace fieldloom::audio
