// A wide array's peaks are sharp but the room is large, so the search halves the most promising cells again and again.
#include <glm/common.hpp>
#include <numeric>

#include "fieldloom/audio/locate/cell_power.hpp"
#include "fieldloom/audio/locate/search.hpp"

namespace fieldloom::audio {
namespace {

constexpr double block_s = 0.25;
constexpr double lowest_hz = 200;
constexpr double lag_step_s = 1 / 32000.0;
/// Steady sound has no onsets, so every bin counts a little.
constexpr float plain_share = 0.02F;
constexpr double first_cells = 3000;
constexpr std::size_t cells_kept = 160;
constexpr double finest_cell_m = 0.04;
constexpr int most_votes = 3;
/// In standard deviations of a pair's correlation. The best of a million cells of noise reaches about 2.5.
constexpr double least_typical_height = 3.2;
/// Below this, a chance meeting of echoes may outdo a far talker, who stands out only over several blocks.
constexpr double clear_height = 5.5;
constexpr float lately_fade = 0.8F;
constexpr double least_lasting_height = 4;
/// At one place named beforehand, noise reaches about 1.5.
constexpr double least_confirming_height = 2.2;
/// Of the block's strongest peak. A floor's mirror image of a talker stays below this.
constexpr double least_share = 0.5;
constexpr double kernel_m = 0.08;
constexpr double memory_s = 4;
constexpr std::size_t most_known = 32;
/// With fewer microphones, some place fits almost any of a source's echoes, so only a block's first peak is evidence.
constexpr std::size_t fewest_to_check = 6;

/// How far a way to a microphone may be from what its stated position and a cell give.
double slack_m(const Array& array) {
    return 2.5 * array.position_error_m() + finest_cell_m / 2;
}

glm::dvec3 direction_from(const Array& array, std::size_t microphone, glm::dvec3 place) {
    const glm::dvec3 way = place - array[microphone].position;
    return way / (glm::length(way) + 1e-9);
}

class PlaceSearch final : public Search {
public:
    PlaceSearch(const Array& array, const Onsets& onsets)
        : array_(array),
          slack_s_(slack_m(array) / array.sound_m_s()),
          fft_(2 * static_cast<std::size_t>(std::round(1 / (2 * lag_step_s * onsets.bin_hz() * 64))) * 64),
          now_(array, 1 / (onsets.bin_hz() * static_cast<double>(fft_.samples().size())), 2 * slack_s_),
          lately_(now_),
          recent_(now_),
          cross_(array.pairs().size() * onsets.bins()) {}

    void take(const Onsets& frame, std::vector<Vote>& votes) override {
        Complex* sum = cross_.data();
        for (const Array::Pair pair : array_.pairs()) {
            const std::span<const Complex> a = frame.phases(pair.a);
            const std::span<const Complex> b = frame.phases(pair.b);
            for (std::size_t bin = 0; bin < a.size(); ++bin) {
                const Complex plain = times_conjugate(frame.plain_phase(pair.a, bin), frame.plain_phase(pair.b, bin));
                *sum++ += times_conjugate(a[bin], b[bin]) + plain * plain_share;
            }
        }
        if ((gathered_s_ += frame.hop_s()) < block_s) return;
        gathered_s_ = 0;
        correlate(frame);
        double least = least_typical_height;
        for (int count = 0; count < most_votes; ++count) {
            const auto [place, height] = count == 0 ? first_peak() : strongest_peak(now_);
            if (height < least) return;
            if (count == 0) remember(), least = std::max(least, least_share * height);
            const bool is_evidence = count == 0 || array_.size() >= fewest_to_check;
            votes.push_back(
                {.time_s = frame.time_s() - block_s / 2,
                 .place = place,
                 .precision = glm::inverse(place_covariance(array_, place) + glm::dmat3(kernel_m * kernel_m)),
                 .weight = height * height,
                 .evidence = is_evidence ? std::min(0.5, 0.1 * (height - least_typical_height) + 0.1) : 0});
            erase(place);
            note_known(place);
        }
    }

    const Correlations& recent() const override { return recent_; }

private:
    struct Cell {
        glm::dvec3 centre;
        float power = 0;
    };
    struct Peak {
        glm::dvec3 place;
        double height = 0;
    };

    Peak strongest_peak(const Correlations& heard) {
        glm::dvec3 place = refine(heard, strongest_cell(heard));
        // Places far apart may have the same lags. A source must not be put now at one and now at another.
        if (array_.aperture_m() < usual_range_m && place != array_.centre()) {
            const glm::dvec3 usual =
                refine(heard, array_.centre() + usual_range_m * glm::normalize(place - array_.centre()));
            if (sound_alike(usual, place)) place = usual;
        }
        const auto known = std::ranges::find_if(known_, [&](glm::dvec3 other) { return sound_alike(other, place); });
        if (known != known_.end()) place = refine(heard, *known);
        return {place, typical_height(heard, place)};
    }

    bool sound_alike(glm::dvec3 a, glm::dvec3 b) const {
        return std::ranges::all_of(array_.pairs(), [&](Array::Pair pair) {
            return std::abs(array_.lag_s(pair, a) - array_.lag_s(pair, b)) < slack_s_ / 3;
        });
    }

    void note_known(glm::dvec3 place) {
        std::erase_if(known_, [&](glm::dvec3 other) { return sound_alike(other, place); });
        known_.insert(known_.begin(), place);
        known_.resize(std::min(known_.size(), most_known));
    }

    /// This block's own if it is clear, or else that of the last few, if this block bears it out.
    Peak first_peak() {
        const float share = std::sqrt(1 - lately_fade * lately_fade);
        std::ranges::transform(lately_.values(), now_.values(), lately_.values().begin(),
                               [&](float sum, float value) { return lately_fade * sum + share * value; });
        const Peak own = strongest_peak(now_);
        if (own.height >= clear_height || own.height < least_confirming_height) return own;
        const Peak lasting = strongest_peak(lately_);
        const double height = typical_height(now_, lasting.place);
        if (lasting.height < least_lasting_height || height < std::max(least_confirming_height, 0.6 * own.height)) {
            return own;
        }
        return {lasting.place, std::max(height, least_lasting_height)};
    }

    /// Scales each correlation by its standard deviation over all lags, possible or not.
    void correlate(const Onsets& frame) {
        const auto first = static_cast<std::size_t>(lowest_hz / frame.bin_hz());
        const int size = static_cast<int>(fft_.samples().size());
        for (std::size_t pair = 0; pair < array_.pairs().size(); ++pair) {
            const std::span<Complex> sums = std::span(cross_).subspan(pair * frame.bins(), frame.bins());
            std::ranges::fill(fft_.bins(), Complex());
            float energy = 1e-3F;
            for (std::size_t bin = first; bin < sums.size(); ++bin) energy += std::norm(fft_.bins()[bin] = sums[bin]);
            std::ranges::fill(sums, Complex());
            fft_.inverse();
            const float scale = 1 / std::sqrt(2 * energy);
            int lag = -now_.reach();
            for (float& value : now_.of(pair)) value = fft_.samples()[(lag++ + size) % size] * scale;
        }
    }

    void remember() {
        constexpr auto fade = static_cast<float>(1 - block_s / memory_s);
        std::ranges::transform(recent_.values(), now_.values(), recent_.values().begin(),
                               [](float sum, float value) { return fade * sum + value; });
    }

    void try_cell(glm::dvec3 centre, double side_m) {
        if (array_.is_flat() && glm::dot(centre - array_.centre(), array_.axes()[2]) < -side_m / 2) return;
        cells_.push_back({centre, power_(centre, 0.7 * side_m + array_.position_error_m())});
    }

    glm::dvec3 strongest_cell(const Correlations& heard) {
        power_.read(heard);
        const glm::dvec3 size = array_.room().size();
        double side_m = std::cbrt(size.x * size.y * size.z / first_cells);
        const glm::ivec3 count = glm::ceil(size / side_m);
        cells_.clear();
        for (int cell = 0; cell < count.x * count.y * count.z; ++cell) {
            const glm::dvec3 at(glm::ivec3(cell % count.x, cell / count.x % count.y, cell / (count.x * count.y)));
            try_cell(array_.room().centre() + (at + 0.5 - glm::dvec3(count) / 2.0) * side_m, side_m);
        }
        while (side_m > finest_cell_m) {
            side_m /= 2;
            parents_.resize(std::min(cells_kept, cells_.size()));
            std::ranges::partial_sort_copy(cells_, parents_, std::greater(), &Cell::power, &Cell::power);
            cells_.clear();
            for (const Cell& parent : parents_) {
                for (int corner = 0; corner < 8; ++corner) {
                    const glm::dvec3 side(corner & 1, corner >> 1 & 1, corner >> 2);
                    try_cell(parent.centre + (side - 0.5) * side_m, side_m);
                }
            }
        }
        return cells_.empty() ? array_.centre() : std::ranges::max(cells_, {}, &Cell::power).centre;
    }

    /// Gauss-Newton on each pair's own peak.
    glm::dvec3 refine(const Correlations& heard, glm::dvec3 place) const {
        for (int round = 0; round < 3; ++round) {
            glm::dmat3 normal(0.01);
            glm::dvec3 pull(0);
            std::size_t index = 0;
            for (const Array::Pair pair : array_.pairs()) {
                const double lag_s = array_.lag_s(pair, place);
                const Correlations::Peak peak = heard.peak_near(index++, lag_s, slack_s_);
                const glm::dvec3 slope = direction_from(array_, pair.a, place) - direction_from(array_, pair.b, place);
                const double weight = std::clamp(peak.height - 2.0, 0.0, 3.0);
                normal += glm::outerProduct(slope, slope) * weight;
                pull += slope * (peak.lag_s - lag_s) * array_.sound_m_s() * weight;
            }
            place += glm::inverse(normal) * pull;
        }
        const double above_m = glm::dot(place - array_.centre(), array_.axes()[2]);
        return array_.is_flat() && above_m < 0 ? place - 2 * above_m * array_.axes()[2] : place;
    }

    /// The median, since a ghost is high in only a few pairs.
    double typical_height(const Correlations& heard, glm::dvec3 place) const {
        std::vector<float> heights;
        for (const Array::Pair pair : array_.pairs()) {
            heights.push_back(heard.peak_near(heights.size(), array_.lag_s(pair, place), slack_s_ / 2).height);
        }
        return quantile(std::move(heights), 0.5);
    }

    /// Lets the next source show, after Brutti, Omologo and Svaizer (2008).
    void erase(glm::dvec3 place) {
        std::size_t index = 0;
        for (const Array::Pair pair : array_.pairs()) {
            const double lag_s = array_.lag_s(pair, place);
            const double width_s = slack_s_ + 3e-4;
            const std::span<float> curve = now_.of(index++);
            std::fill(&curve[now_.index(lag_s - width_s)], &curve[now_.index(lag_s + width_s)] + 1, 0.0F);
        }
    }

    const Array& array_;
    double slack_s_;
    RealFft fft_;
    Correlations now_;
    Correlations lately_;  ///< The last second or so, scaled so that noise is as high as in one block.
    Correlations recent_;
    CellPower power_{array_};
    std::vector<Complex> cross_;
    std::vector<Cell> cells_;
    std::vector<Cell> parents_;
    std::vector<glm::dvec3> known_;  ///< Places that were voted for, the newest first.
    double gathered_s_ = 0;
};

}  // namespace

glm::dmat3 place_covariance(const Array& array, glm::dvec3 place) {
    // When the sound left is unknown, so only how the directions differ from their mean tells anything.
    glm::dvec3 mean(0);
    double mean_bend = 0;
    const auto bend = [&](std::size_t microphone) {
        return 1 / (glm::distance(place, array[microphone].position) + 0.1);
    };
    for (std::size_t microphone = 0; microphone < array.size(); ++microphone) {
        mean += direction_from(array, microphone, place) / static_cast<double>(array.size());
        mean_bend += bend(microphone) / static_cast<double>(array.size());
    }
    constexpr double timing_error_m = 0.002;
    const double variance = std::pow(array.position_error_m(), 2) + timing_error_m * timing_error_m;
    const glm::dvec3 size = array.room().size();
    glm::dmat3 information(12 / glm::dot(size, size));
    double bends = 0;
    glm::dvec3 bent_slopes(0);
    for (std::size_t microphone = 0; microphone < array.size(); ++microphone) {
        const glm::dvec3 slope = direction_from(array, microphone, place) - mean;
        information += glm::outerProduct(slope, slope) / variance;
        bends += std::pow(bend(microphone) - mean_bend, 2) / variance;
        bent_slopes += slope * (bend(microphone) - mean_bend) / variance;
    }
    // In the microphones' own plane no slope tells the height, but the ways still lengthen unequally with its square.
    // What a step along the plane would explain as well does not count, and for a ring that is nearly all.
    const glm::dmat3 across = glm::outerProduct(array.axes()[2], array.axes()[2]);
    bends -= core::quadratic_form(glm::inverse(information + across * 1e9), bent_slopes);
    information += across * std::sqrt(std::max(bends, 0.0)) / 2.0;
    return glm::inverse(information);
}

bool may_echo(const Array& array, glm::dvec3 place, glm::dvec3 source) {
    std::vector<double> longer_m(array.size());
    for (std::size_t microphone = 0; microphone < array.size(); ++microphone) {
        const glm::dvec3 at = array[microphone].position;
        longer_m[microphone] = glm::distance(place, at) - glm::distance(source, at);
    }
    const auto [least_m, most_m] = std::ranges::minmax(longer_m);
    const double direct_m = least_m + slack_m(array);
    const auto direct =
        static_cast<std::size_t>(std::ranges::count_if(longer_m, [&](double m) { return m < direct_m; }));
    return direct >= 3 && 2 * direct >= array.size() && most_m - least_m > 6 * slack_m(array);
}

std::unique_ptr<Search> search_places(const Array& array, const Onsets& onsets) {
    return std::make_unique<PlaceSearch>(array, onsets);
}

}  // namespace fieldloom::audio
