#include "fieldloom/audio/sync/acoustic_path.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

/// The variance of a band's coherence between unrelated sounds, allowing for bins that the window makes alike.
constexpr float chance_variance = 1.0F / band_size;
constexpr float least_coherence = 0.02F;

/// The balance between the devices is read in every so many bands.
constexpr std::size_t balance_stride = 4;

float balance_db(const CrossFrame& frame, std::size_t band) {
    return 10 * std::log10(frame.level_ratio[band]);
}

/// A band that is not coherent shows the balance of the two devices' noise, and not the talker's.
float balance_worth(float coherence) {
    const float excess = std::max(0.01F, coherence - 0.6F);
    return excess * excess;
}

RealFft& frame_fft() {
    thread_local RealFft fft(frame_size);
    return fft;
}

/// The spectrum in time, in the samples of frame_fft().
std::span<float> response_of(const CrossSpectrum& spectrum, const Bands& scale) {
    RealFft& fft = frame_fft();
    std::ranges::fill(fft.bins(), Complex{});
    for (std::size_t i = 0; i < bin_count; ++i)
        fft.bins()[i] = Complex(spectrum.re[i], spectrum.im[i]) * scale[i / band_size];
    fft.inverse();
    return fft.samples();
}

std::ptrdiff_t tallest(std::span<const float> response) {
    return std::ranges::max_element(response, {}, [](float x) { return std::abs(x); }) - response.begin();
}

/// Standard deviations above chance. A short sound is alike across more bins than the window explains; the
/// imaginary parts, which hold only noise, show by how much.
float significance(const BandSums& sums, const Bands& norm, const Bands& path_norm, const Bands& weight) {
    float score = 0;
    float expected = 0;
    float seen = 0;
    for (std::size_t band = 0; band < band_count; ++band) {
        const float scale = weight[band] / (norm[band] * path_norm[band]);
        score += scale * sums.re[band];
        expected += weight[band] * weight[band] * chance_variance;
        seen += scale * sums.im[band] * scale * sums.im[band];
    }
    return score / std::sqrt(std::max(expected, seen));
}

}  // namespace

AcousticPath::AcousticPath(bool inverted) {
    assumed_direct_ = inverted ? -0.3F : 0.3F;
    sum_.re.fill(assumed_direct_);
    for (std::size_t band = 0; band < band_count; ++band) usual_coherence_[band] = 0.2F / (1 + band / 80.0F);
    update_norm();
}

AcousticPath::AcousticPath(const CrossFrame& frame) : AcousticPath(false) {
    sum_ = frame.phase;
    assumed_direct_ = 0;
    for (std::size_t band = 0; band < band_count; band += balance_stride)
        usual_balance_db_[band] = balance_db(frame, band);
    balance_weight_.fill(balance_worth(0));
    frames_ = 1;
    update_norm();
}

void AcousticPath::update_norm() {
    std::ranges::transform(sum_products(sum_, sum_).re, norm_.begin(),
                           [](float sum) { return std::sqrt(sum) + 1e-3F; });
}

Bands AcousticPath::band_scale() const {
    Bands scale;
    std::ranges::transform(usual_coherence_, norm_, scale.begin(), std::divides{});
    return scale;
}

float AcousticPath::imbalance_db(const CrossFrame& frame, const Bands& coherence) const {
    float sum = 0;
    float weight = 1e-6F;
    for (std::size_t band = 0; band < band_count; band += balance_stride) {
        const float worth = std::min(balance_weight_[band], balance_worth(coherence[band]));
        sum += worth * (balance_db(frame, band) - usual_balance_db_[band]);
        weight += worth;
    }
    return std::abs(sum / weight);
}

// Within the sway reach a band's bins turn almost together, so its sum can stand for them all.
AcousticPath::Peak AcousticPath::peak_nearby(const CrossFrame& frame) const {
    constexpr int oversampling = 2;
    thread_local RealFft fft(2 * oversampling * frame_size / band_size);
    const BandSums sums = sum_products(frame.phase, sum_);
    std::array<Complex, band_count> coherence;
    std::ranges::fill(fft.bins(), Complex{});
    for (std::size_t band = 0; band < band_count; ++band) {
        coherence[band] = Complex(sums.re[band], sums.im[band]) / (frame.norm[band] * norm_[band]);
        fft.bins()[2 * band + 1] = coherence[band] * usual_coherence_[band];
    }
    fft.inverse();
    Peak peak{highest_lag(fft.samples(), oversampling * sway_reach) / oversampling};
    Complex turn = std::polar(1.0F, radians_per_sample(0) * static_cast<float>(peak.delay));
    const Complex per_band = turn * turn;
    for (const Complex value : coherence) {
        peak.height += (value * turn).real();
        turn *= per_band;
    }
    return peak;
}

double AcousticPath::search(const CrossFrame& frame, int reach) const {
    RealFft& fft = frame_fft();
    write_products(frame.phase, sum_, band_scale(), fft.bins());
    fft.inverse();
    return highest_lag(fft.samples(), reach);
}

PathMatch AcousticPath::measure(const CrossFrame& frame, double delay, CrossSpectrum& aligned) const {
    remove_delay(frame.phase, delay, aligned);
    const BandSums sums = sum_products(aligned, sum_);
    PathMatch match;
    match.significance = significance(sums, frame.norm, norm_, usual_coherence_);
    double pull = 0;
    double stiffness = 0;
    double noise = 0;
    for (std::size_t band = 0; band < band_count; ++band) {
        const float length = frame.norm[band] * norm_[band];
        const float coherence = sums.re[band] / length;
        // A weak band's own coherence is mostly chance, so lean on what that band usually gives.
        const float usual = usual_coherence_[band];
        const float trust = (usual * usual + 0.002F) / (usual * usual + 0.002F + chance_variance);
        const float likely = std::max(0.0F, usual + trust * (coherence - usual));
        const float scatter = sums.im_squared[band] / (length * length) * band_size + 1e-7F;
        const float weight = frame.norm[band] < 1 ? 0 : likely / scatter;
        const float omega = radians_per_sample(band);
        pull += weight * omega * sums.im[band] / length;
        stiffness += weight * omega * omega * coherence;
        noise += weight * omega * weight * omega * scatter * 2 / band_size;
        match.band_coherence[band] = coherence;
        match.weight[band] = weight;
        match.coherence += usual * coherence;
        match.information -= std::log(1.001F - std::min(1.0F, likely * likely));
    }
    match.coherence /= std::reduce(usual_coherence_.begin(), usual_coherence_.end());
    if (stiffness <= 0) return {};
    match.delay = delay - std::clamp(pull / stiffness, -1.0, 1.0);
    match.imbalance_db = imbalance_db(frame, match.band_coherence);
    match.sigma = std::sqrt(noise) / stiffness;
    return match;
}

bool AcousticPath::is_kept_by(const CrossFrame& frame, const CrossSpectrum& aligned, const PathMatch& match) const {
    const float usual =
        std::inner_product(usual_coherence_.begin(), usual_coherence_.end(), usual_coherence_.begin(), 0.0F) /
        std::reduce(usual_coherence_.begin(), usual_coherence_.end());
    if (match.coherence < 0.35F * usual) return false;

    const std::ptrdiff_t frames_direct = tallest(response_of(aligned, usual_coherence_));
    const std::span<float> response = response_of(sum_, band_scale());
    const auto energy = [&] { return std::inner_product(response.begin(), response.end(), response.begin(), 0.0F); };
    const float whole = energy();
    // Another talker's direct sound could also be lying on one of this path's strong echoes.
    for (const std::ptrdiff_t direct : {tallest(response), frames_direct}) {
        for (int lag = -sway_reach; lag <= sway_reach; ++lag) response[(direct + lag) & (frame_size - 1)] = 0;
    }
    // A wire or a dead room has no echoes to ask; there a talker who moved would at least change the balance.
    const float echo_share = energy() / whole;
    if (echo_share < 0.15F && match.coherence > 0.5F) return match.imbalance_db < 1.5F;

    RealFft& fft = frame_fft();
    fft.forward();
    const auto echoes = std::make_unique<CrossSpectrum>();
    for (std::size_t i = 0; i < bin_count; ++i) {
        echoes->re[i] = fft.bins()[i].real() / frame_size;
        echoes->im[i] = fft.bins()[i].imag() / frame_size;
    }
    const Bands power = sum_products(*echoes, *echoes).re;
    Bands norm;
    std::ranges::transform(power, norm.begin(), [](float sum) { return std::sqrt(sum) + 1e-6F; });
    const float from_echoes = significance(sum_products(aligned, *echoes), frame.norm, norm, norm);
    return from_echoes > std::max(5.0F, 0.25F * std::sqrt(echo_share) * match.significance);
}

bool AcousticPath::is_centred() const {
    constexpr auto reach = static_cast<std::ptrdiff_t>(0.06 * analysis_rate);
    const auto heard = std::make_unique<CrossSpectrum>(sum_);
    for (float& re : heard->re) re -= assumed_direct_;
    const std::ptrdiff_t peak = tallest(response_of(*heard, band_scale()));
    return peak < reach || peak > std::ptrdiff_t{frame_size} - reach;
}

float AcousticPath::restlessness(const CrossSpectrum& earlier, const CrossSpectrum& later) const {
    return stray_correlation(earlier, later, sum_, band_scale());
}

AcousticPath AcousticPath::delayed(double samples) const {
    AcousticPath copy = *this;
    remove_delay(sum_, -samples, copy.sum_);
    return copy;
}

void AcousticPath::learn(const CrossFrame& aligned, const PathMatch& match) {
    constexpr float keep = 1 - 1.0F / memory_frames;
    accumulate(sum_.re, keep, match.weight, aligned.phase.re);
    accumulate(sum_.im, keep, match.weight, aligned.phase.im);
    assumed_direct_ *= keep;
    update_norm();
    ++frames_;
    const float share = 1.0F / static_cast<float>(std::min(frames_, memory_frames / 4));
    for (std::size_t band = 0; band < band_count; band += balance_stride) {
        const float worth = balance_worth(match.band_coherence[band]);
        balance_weight_[band] = balance_weight_[band] * (1 - 4.0F / memory_frames) + worth;
        usual_balance_db_[band] +=
            worth / balance_weight_[band] * (balance_db(aligned, band) - usual_balance_db_[band]);
    }
    for (std::size_t band = 0; band < band_count; ++band) {
        const float change = std::min(share, 0.3F) * (match.band_coherence[band] - usual_coherence_[band]);
        usual_coherence_[band] = std::max(least_coherence, usual_coherence_[band] + change);
    }
}

void AcousticPath::replace_fingerprint(const CrossSpectrum& sum) {
    sum_ = sum;
    update_norm();
}

BestPath match_paths(std::span<const AcousticPath* const> paths, const CrossFrame& frame, CrossSpectrum& aligned) {
    std::vector<AcousticPath::Peak> peaks;
    peaks.reserve(paths.size());
    for (const AcousticPath* path : paths) peaks.push_back(path->peak_nearby(frame));
    const auto highest = std::ranges::max_element(peaks, {}, &AcousticPath::Peak::height);
    BestPath best{static_cast<std::size_t>(highest - peaks.begin())};
    best.match = paths[best.index]->measure(frame, highest->delay, aligned);
    // Any misalignment passes for noise and skews the weights, so a precise frame is measured again.
    if (best.match.found() && std::abs(best.match.delay - highest->delay) > 10 * best.match.sigma) {
        best.match = paths[best.index]->measure(frame, best.match.delay, aligned);
    }
    if (best.match.found()) remove_delay(frame.phase, best.match.delay, aligned);
    const float clear = std::max(0.3F * highest->height, 4.5F * std::sqrt(band_count * chance_variance));
    best.alike = static_cast<int>(std::ranges::count_if(peaks, [&](const auto& peak) { return peak.height > clear; }));
    return best;
}

}  // namespace fieldloom::audio
