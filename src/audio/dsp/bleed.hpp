#pragma once

#include <vector>

// Spectra here keep real and imaginary parts apart, so that every loop over bins vectorises.
namespace fieldloom::audio::dsp {

struct Spectrum {
    explicit Spectrum(std::size_t bins) : real(bins), imaginary(bins) {}

    float power(std::size_t bin) const { return real[bin] * real[bin] + imaginary[bin] * imaginary[bin]; }
    void clear();

    std::vector<float> real;
    std::vector<float> imaginary;
};

/// One talker as their own microphone has them, and what can be learnt from that about their way to any other.
///
/// In each bin, bleed is a short filter over this microphone's frames: a convolutive transfer function (Avargel and
/// Cohen, 2007), which a Kalman filter estimates. Its covariance depends on the talker's sound alone, so one serves
/// every path, and can afford to be full, which learns in about a second of speech.
class Voice {
public:
    /// Frames that it sees beyond the one being cleaned.
    static constexpr std::size_t lookahead = 1;

    /// Only the lowest `filtered_bins` get a filter.
    Voice(std::size_t bins, std::size_t filtered_bins, float hop_s);

    /// Moves on by a frame. `newest` is null while the talker is silent.
    void push(const Spectrum* newest);
    /// Replaces the present frame with one that is free of the other talkers.
    void revise(const Spectrum& cleaned);
    /// No frame that it remembers has sound.
    bool is_silent() const { return silent_frames_ >= frames_.size(); }
    /// Doubts all that it has observed, so that its paths learn at their fastest again.
    void forget();
    /// Counts the present frame as observed, after which each path may learn from it.
    void observe();

private:
    friend class Path;

    std::size_t filtered_bins_;
    float decay_;
    float forgetting_;
    std::vector<Spectrum> frames_;  ///< Newest first.
    std::size_t silent_frames_;
    std::vector<float> echo_;      ///< The power of past frames, dying away as it does in a room.
    std::vector<float> exposure_;  ///< What any bleed into the present frame is in proportion to.
    std::vector<float> usual_exposure_;
    float observed_frames_ = 0;
    std::vector<float> prior_;          ///< Each tap's variance before anything is known.
    std::vector<Spectrum> covariance_;  ///< The lower triangle, row by row.
    std::vector<Spectrum> gain_;
    std::vector<float> scale_;
};

/// The way from one talker's microphone to one other.
class Path {
public:
    explicit Path(const Voice& voice);

    void forget();
    /// It has had about a second of speech to learn from.
    bool is_learnt() const { return lessons_ == lessons_to_learn; }
    /// Takes the predicted bleed out of `frame`.
    void cancel(const Voice& voice, Spectrum& frame) const;
    /// Adds the power that is likely to be left after that.
    void add_residue(const Voice& voice, std::vector<float>& power) const;
    /// From what cancel() left of a frame that held only bleed and that the voice has observed. Spoils `error`.
    void learn(const Voice& voice, Spectrum& error);

private:
    static constexpr float lessons_to_learn = 100;

    std::vector<Spectrum> taps_;
    std::vector<float> leak_;  ///< The median of the error's power over the voice's exposure.
    float lessons_ = 0;
};

}  // namespace fieldloom::audio::dsp
