// A small array's beam is too wide to part talkers. But at an onset, one band of one frame is mostly one talker's.
#include <array>
#include <numbers>
#include <numeric>

#include "fieldloom/audio/locate/search.hpp"

namespace fieldloom::audio {
namespace {

/// As shares of the highest frequency that has sound. Lower ones add more blur than news.
constexpr std::array<std::array<double, 2>, 3> bands{{{0.32, 0.64}, {0.51, 0.83}, {0.7, 1}}};
constexpr double lag_step_s = 1 / (8 * Onsets::highest_hz);
/// Noise can make a wavefront seem to cross the array more slowly than sound.
constexpr double longest_place = 1.15;
/// Of sound that fills the spectrum. A muffled band has fewer to give, and its vote then counts for less.
constexpr double fewest_bins = 5;
/// A vote of more weight is more evidence, so that a few clear syllables make a source.
constexpr double plain_weight = 30;
constexpr double least_coherence = 0.5;
constexpr double memory_s = 3;
constexpr double patience_s = 0.3;
constexpr int steady_frames = 12;
constexpr double least_steady_coherence = 0.25;

class DirectionSearch final : public Search {
public:
    DirectionSearch(const Array& array, const Onsets& onsets)
        : array_(array),
          now_(array, lag_step_s, (longest_place - 1) * array.aperture_m() / array.sound_m_s()),
          recent_(now_),
          half_lags_((static_cast<std::size_t>(now_.reach()) + lanes) / lanes * lanes),
          sound_(onsets.bins()),
          bin_weights_(onsets.bins()),
          steady_(array.pairs().size() * onsets.bins()),
          cross_(onsets.bins()) {
        for (const Array::Pair pair : array.pairs()) {
            glm::dvec3 slope = (array[pair.b].position - array[pair.a].position) * array.axes() / array.sound_m_s();
            if (array.is_flat()) slope.z = 0;
            slopes_.push_back(slope);
        }
        for (std::size_t bin = 0; bin < onsets.bins(); ++bin) {
            const double turn = 2 * std::numbers::pi * static_cast<double>(bin) * onsets.bin_hz() * lag_step_s;
            for (std::size_t lag = 0; lag < half_lags_; ++lag) {
                const Complex phase = std::polar(1.0F, static_cast<float>(turn * static_cast<double>(lag)));
                cosines_.push_back(phase.real());
                sines_.push_back(phase.imag());
            }
        }
        lay_grid();
    }

    void take(const Onsets& frame, std::vector<Vote>& votes) override {
        const auto fade = static_cast<float>(1 - frame.hop_s() / memory_s);
        for (float& value : recent_.values()) value = value * fade + 1e-20F;
        const double top = highest_bin_with_sound(frame, fade);
        idle_s_ += frame.hop_s();
        for (const auto [from, to] : bands) {
            const auto first = static_cast<std::size_t>(from * top);
            const auto end = static_cast<std::size_t>(to * top);
            const double bins = count_bins(first, end);
            if (bins < fewest_bins * top * frame.bin_hz() / Onsets::highest_hz) continue;
            correlate(first, end, [&](std::size_t index, std::size_t bin) {
                const Array::Pair pair = array_.pairs()[index];
                return std::pair(times_conjugate(frame.phases(pair.a)[bin], frame.phases(pair.b)[bin]),
                                 frame.magnitudes(pair.a)[bin] * frame.magnitudes(pair.b)[bin]);
            });
            const double scale = std::sqrt(bins) * std::pow(std::min(1.0, bins / fewest_bins), 2);
            if (vote(frame, top, least_coherence, scale, votes)) idle_s_ = 0;
        }
        if (idle_s_ > patience_s) take_steady(frame, votes);
    }

    const Correlations& recent() const override { return recent_; }

private:
    static constexpr std::size_t lanes = 16;

    /// Steady sound has no onsets, so in their absence a few frames together get a plain vote.
    void take_steady(const Onsets& frame, std::vector<Vote>& votes) {
        Complex* sum = steady_.data();
        for (const Array::Pair pair : array_.pairs()) {
            for (std::size_t bin = 0; bin < frame.bins(); ++bin) {
                *sum++ += times_conjugate(frame.plain_phase(pair.a, bin), frame.plain_phase(pair.b, bin));
            }
        }
        if (++steady_count_ < steady_frames) return;
        correlate(frame.bins() / 8, frame.bins(), [&](std::size_t pair, std::size_t bin) {
            return std::pair(steady_[pair * frame.bins() + bin], static_cast<float>(steady_frames));
        });
        vote(frame, static_cast<double>(frame.bins()), least_steady_coherence, 1, votes);
        std::ranges::fill(steady_, Complex());
        steady_count_ = 0;
    }

    bool vote(const Onsets& frame, double top_bin, double least, double scale, std::vector<Vote>& votes) {
        const double top_hz = top_bin * frame.bin_hz();
        const glm::dvec3 place = refine(best_on_grid(), 0.25 / top_hz);
        const double coherence = std::min(coherence_at(place), 0.97);
        const double length = glm::length(place);
        if (!(coherence >= least) || length > longest_place || (!array_.is_flat() && length < 0.7)) return false;
        const double kernel = std::clamp(0.06 * array_.sound_m_s() / (top_hz * array_.aperture_m()), 0.035, 0.12);
        const double weight = coherence / (1 - coherence) * scale;
        votes.push_back({.time_s = frame.time_s(),
                         .place = array_.is_flat() ? place : place / length,
                         .precision = glm::dmat3(1 / (kernel * kernel)),
                         .weight = weight,
                         .evidence = 0.1 * std::max(1.0, weight / plain_weight)});
        std::ranges::transform(recent_.values(), now_.values(), recent_.values().begin(),
                               [&](float sum, float value) { return sum + static_cast<float>(weight) * value; });
        return true;
    }

    void lay_grid() {
        const double step = 0.18 * array_.sound_m_s() / (Onsets::highest_hz * array_.aperture_m());
        const int reach = std::max(4, static_cast<int>(std::ceil(1 / step)));
        const int depth = array_.is_flat() ? 0 : reach;
        for (int z = -depth; z <= depth; ++z) {
            for (int y = -reach; y <= reach; ++y) {
                for (int x = -reach; x <= reach; ++x) {
                    const glm::dvec3 cell(x, y, z);
                    const double beyond = glm::length(cell) - reach;
                    if (beyond > 0.5 || (!array_.is_flat() && beyond < -0.5)) continue;
                    grid_.push_back(cell / static_cast<double>(reach));
                    for (std::size_t pair = 0; pair < slopes_.size(); ++pair) {
                        const std::size_t lag = now_.index(glm::dot(slopes_[pair], grid_.back()));
                        grid_lags_.push_back(static_cast<std::uint32_t>(pair * now_.lags() + lag));
                    }
                }
            }
        }
    }

    /// Muffled sound has nothing to say in the highest bins, so the bands move down with it.
    double highest_bin_with_sound(const Onsets& frame, float fade) {
        std::ranges::fill(bin_weights_, 0.0F);
        for (const Array::Pair pair : array_.pairs()) {
            const std::span<const float> a = frame.magnitudes(pair.a);
            const std::span<const float> b = frame.magnitudes(pair.b);
            for (std::size_t bin = 0; bin < a.size(); ++bin) bin_weights_[bin] += a[bin] * b[bin];
        }
        // Noise seldom rises in all microphones at once, and a cube all but leaves it out.
        const float share = 1 / static_cast<float>(slopes_.size());
        for (std::size_t bin = 0; bin < sound_.size(); ++bin) {
            const float weight = bin_weights_[bin] *= share;
            sound_[bin] = sound_[bin] * fade + weight * weight * weight + 1e-9F;
        }
        const std::size_t width = sound_.size() / 16;
        const auto sum_below = [&](std::size_t end) { return std::reduce(&sound_[end - width], sound_.data() + end); };
        const float mean = std::reduce(sound_.begin(), sound_.end()) / 16;
        std::size_t top = sound_.size();
        while (top > 3 * width && sum_below(top) < 0.1F * mean) top -= width;
        return static_cast<double>(top);
    }

    double count_bins(std::size_t first, std::size_t end) const {
        return 1.5 * std::reduce(&bin_weights_[first], bin_weights_.data() + end);
    }

    /// `product_of` gives a pair's cross-spectrum in a bin, and the most that its magnitude could be.
    void correlate(std::size_t first, std::size_t end, const auto& product_of) {
        const auto reach = static_cast<std::size_t>(now_.reach());
        float total = 0;
        for (std::size_t pair = 0; pair < slopes_.size(); ++pair) {
            std::size_t count = 0;
            for (std::size_t bin = first; bin < end; ++bin) {
                const auto [product, weight] = product_of(pair, bin);
                const auto rise = static_cast<float>(bin);
                total += weight * rise;
                // Most bins are empty, but no branch could guess which.
                cross_[count] = {product * rise, bin};
                count += weight > 0;
            }
            const std::span<float> curve = now_.of(pair);
            for (std::size_t start = 0; start <= reach; start += lanes) {
                std::array<float, lanes> even{};
                std::array<float, lanes> odd{};
                for (const auto& [product, bin] : std::span(cross_).first(count)) {
                    for (std::size_t lane = 0; lane < lanes; ++lane) {
                        even[lane] += product.real() * cosines_[bin * half_lags_ + start + lane];
                        odd[lane] += product.imag() * sines_[bin * half_lags_ + start + lane];
                    }
                }
                for (std::size_t lane = 0; lane < lanes && start + lane <= reach; ++lane) {
                    curve[reach + start + lane] = even[lane] - odd[lane];
                    curve[reach - start - lane] = even[lane] + odd[lane];
                }
            }
        }
        for (float& value : now_.values()) value /= total;
    }

    glm::dvec3 best_on_grid() const {
        std::size_t best = 0;
        float most = -1;
        const std::uint32_t* lag = grid_lags_.data();
        for (std::size_t point = 0; point < grid_.size(); ++point) {
            float power = 0;
            for (std::size_t pair = 0; pair < slopes_.size(); ++pair) power += now_.values()[*lag++];
            if (power > most) most = power, best = point;
        }
        return grid_[best];
    }

    /// Fits a plane wave to each pair's own peak.
    glm::dvec3 refine(glm::dvec3 place, double slack_s) const {
        glm::dmat3 normal(1e-6 * glm::dot(slopes_[0], slopes_[0]));
        glm::dvec3 pull(0);
        for (std::size_t pair = 0; pair < slopes_.size(); ++pair) {
            const double lag_s = glm::dot(slopes_[pair], place);
            const Correlations::Peak peak = now_.peak_near(pair, lag_s, slack_s);
            const double weight = std::max(peak.height, 0.0F);
            normal += glm::outerProduct(slopes_[pair], slopes_[pair]) * weight;
            pull += slopes_[pair] * (peak.lag_s - lag_s) * weight;
        }
        return place + glm::inverse(normal) * pull;
    }

    double coherence_at(glm::dvec3 place) const {
        double sum = 0;
        for (std::size_t pair = 0; pair < slopes_.size(); ++pair) sum += now_.at(pair, glm::dot(slopes_[pair], place));
        return sum;
    }

    struct Product {
        Complex value;
        std::size_t bin = 0;
    };

    const Array& array_;
    Correlations now_;  ///< Over all pairs, one plane wave adds up to 1.
    Correlations recent_;
    std::size_t half_lags_;
    std::vector<float> cosines_;  ///< By bin, then lag. So few lags are quicker to sum than to transform.
    std::vector<float> sines_;
    std::vector<glm::dvec3> slopes_;  ///< A pair's lag is its product with the place.
    std::vector<glm::dvec3> grid_;
    std::vector<std::uint32_t> grid_lags_;
    std::vector<float> sound_;
    std::vector<float> bin_weights_;
    std::vector<Complex> steady_;  ///< By pair, then bin.
    int steady_count_ = 0;
    double idle_s_ = 0;
    std::vector<Product> cross_;
};

}  // namespace

std::unique_ptr<Search> search_directions(const Array& array, const Onsets& onsets) {
    return std::make_unique<DirectionSearch>(array, onsets);
}

}  // namespace fieldloom::audio
