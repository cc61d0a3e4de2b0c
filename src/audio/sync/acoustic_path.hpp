#pragma once

#include <span>

#include "fieldloom/audio/sync/cross_spectrum.hpp"

namespace fieldloom::audio {

/// How one frame fits one path.
struct PathMatch {
    double delay = 0;        ///< Samples by which B is later than the path expects.
    double sigma = 0;        ///< The delay's standard deviation.
    float significance = 0;  ///< Standard deviations above chance.
    float coherence = 0;     ///< From 0 to 1, over the bands where the path is usually heard.
    float information = 0;   ///< What A tells of B in this frame, in nats; comparable between paths.
    float imbalance_db = 0;  ///< How far the balance between the devices is from the path's usual one.
    Bands band_coherence{};
    Bands weight{};  ///< What each band of the frame is worth as evidence.

    bool found() const { return significance > 4.5F; }
};

/// The way from one talker to two microphones, known by its fingerprint: the phase between them at every
/// frequency, echoes included. A clock slides the whole fingerprint in time; a talker who moves changes it.
/// Matching a frame against the fingerprint, not against its own tallest peak, makes echoes count as evidence.
class AcousticPath {
public:
    /// One talker's movements stay within this many samples of their path: 1 ms, or 34 cm.
    static constexpr int sway_reach = 24;
    /// A fingerprint forgets over this many frames, some 45 s of sound.
    static constexpr int memory_frames = 128;

    /// A path that knows only its direct sound.
    explicit AcousticPath(bool inverted);
    /// A path as one frame shows it.
    explicit AcousticPath(const CrossFrame& frame);

    struct Peak {
        double delay = 0;
        float height = 0;  ///< Comparable between paths.
    };
    /// A quick look within the sway reach of the frame's own lag.
    Peak peak_nearby(const CrossFrame& frame) const;
    /// The best delay within `reach` samples, which may be up to a quarter of the frame.
    double search(const CrossFrame& frame, int reach) const;
    /// Measures precisely, from a `delay` good to a sample, and leaves the frame moved by it in `aligned`.
    PathMatch measure(const CrossFrame& frame, double delay, CrossSpectrum& aligned) const;

    /// Whether a frame that matches at another delay is this same path moved in time, and not a talker
    /// elsewhere, whose direct sound would match just as well.
    bool is_kept_by(const CrossFrame& frame, const CrossSpectrum& aligned, const PathMatch& match) const;

    /// Whether its sound arrives within 60 ms of where the frames were cut. Frames that are cut much further apart
    /// still overlap, and yield a steady fingerprint that hides a wrong lag.
    bool is_centred() const;

    /// Whether two aligned frames differ from the fingerprint in the same way, as when the talker has shifted.
    /// Near 0 for a still talker, and up to 1.
    float restlessness(const CrossSpectrum& earlier, const CrossSpectrum& later) const;

    /// The same path for frames that are `samples` later.
    AcousticPath delayed(double samples) const;

    void learn(const CrossFrame& aligned, const PathMatch& match);
    void replace_fingerprint(const CrossSpectrum& sum);

    int frames() const { return frames_; }
    const CrossSpectrum& fingerprint() const { return sum_; }
    /// What to scale each band of the fingerprint by so that it counts as much as it is usually heard.
    Bands band_scale() const;

private:
    float imbalance_db(const CrossFrame& frame, const Bands& coherence) const;
    void update_norm();

    CrossSpectrum sum_;
    Bands norm_{};
    Bands usual_coherence_{};
    Bands usual_balance_db_{};
    Bands balance_weight_{};    ///< How much evidence lies behind each of those.
    float assumed_direct_ = 0;  ///< The part of the sum that was assumed at the start, and never heard.
    int frames_ = 0;
};

/// The path that fits a frame best near the frame's own lag. If it is found, `aligned` holds the frame moved onto it.
struct BestPath {
    std::size_t index = 0;
    PathMatch match;
    int alike = 0;  ///< How many paths fit nearly as well.
};
BestPath match_paths(std::span<const AcousticPath* const> paths, const CrossFrame& frame, CrossSpectrum& aligned);

}  // namespace fieldloom::audio
