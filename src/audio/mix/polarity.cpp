#include "fieldloom/audio/mix/polarity.hpp"

#include <bit>

namespace fieldloom::audio {
namespace {

constexpr std::size_t most_excerpts = 24;
constexpr double settled_evidence = 100;

/// The starts of up to `most_excerpts` beats, evenly spread, in which both hear something.
std::vector<int> shared_beats(const Hearing& a, const Hearing& b) {
    std::vector<int> all;
    const Ticks both = a.extent().within(b.extent());
    for (int first = both.first; first < both.end; first += ticks_per_beat) {
        int together = 0;
        for (int tick = first; tick < first + ticks_per_beat; ++tick) together += a.at(tick).heard && b.at(tick).heard;
        if (together >= 3) all.push_back(first);
    }
    std::vector<int> chosen(std::min(all.size(), most_excerpts));
    for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = all[i * all.size() / chosen.size()];
    return chosen;
}

/// Compares excerpts by their whitened cross-correlation (GCC-PHAT, Knapp and Carter 1976).
class Comparer {
public:
    Comparer(int sample_rate, const ReadSource& read)
        : rate_(sample_rate), read_(read), a_(std::bit_ceil(sample_rate / 2U)), b_(a_.samples().size()) {}

    /// Positive if the two agree, and 0 if the excerpt shows nothing. In standard deviations of chance.
    double agreement(std::size_t a, std::size_t b, int tick) {
        transform(a_, a, tick);
        transform(b_, b, tick);
        // Outside this band, microphones differ in phase too.
        const std::size_t size = a_.samples().size();
        const std::size_t low = 300 * size / rate_;
        const std::size_t high = 3800 * size / rate_;
        for (std::size_t i = 0; i < a_.bins().size(); ++i) {
            const auto cross = std::complex<double>(a_.bins()[i]) * std::complex<double>(std::conj(b_.bins()[i]));
            a_.bins()[i] = i >= low && i < high ? Complex(cross / std::sqrt(std::norm(cross) + 1e-60)) : 0;
        }
        a_.inverse();

        const auto reach = static_cast<std::size_t>(0.03 * rate_);  // Ten metres.
        float peak = 0;
        float trough = 0;
        for (std::size_t lag = size - reach; lag <= size + reach; ++lag) {
            peak = std::max(peak, a_.samples()[lag % size]);
            trough = std::max(trough, -a_.samples()[lag % size]);
        }
        const double chance = std::sqrt(2.0 * (high - low));
        return std::max(peak, trough) > 8 * chance ? (peak - trough) / chance : 0;
    }

private:
    void transform(RealFft& fft, std::size_t source, int tick) {
        const auto samples = fft.samples();
        read_(source, static_cast<std::int64_t>(tick) * samples_per_tick(rate_) - rate_ / 10, samples);
        apply_window(samples, hann_window(samples.size()), samples);
        fft.forward();
    }

    int rate_;
    const ReadSource& read_;
    RealFft a_;
    RealFft b_;
};

}  // namespace

std::vector<bool> find_inverted(std::span<const MixSource> sources, std::span<const std::size_t> microphones,
                                int sample_rate, const ReadSource& read) {
    Comparer comparer(sample_rate, read);
    std::vector<bool> inverted;
    std::vector<std::size_t> groups;  // Each is named for its first member.
    std::vector<int> majority(microphones.size());
    for (const std::size_t microphone : microphones) {
        double upright = 0;
        std::size_t group = groups.size();
        for (std::size_t i = 0; i < groups.size() && std::abs(upright) < settled_evidence; ++i) {
            if (upright != 0 && groups[i] != group) continue;
            for (const int tick : shared_beats(sources[microphone].hearing, sources[microphones[i]].hearing)) {
                upright += (inverted[i] ? -1 : 1) * comparer.agreement(microphone, microphones[i], tick);
            }
            if (upright != 0) group = groups[i];
        }
        inverted.push_back(upright < 0);
        groups.push_back(group);
        majority[group] += upright < 0 ? -1 : 1;
    }
    for (std::size_t i = 0; i < inverted.size(); ++i) inverted[i] = inverted[i] != (majority[groups[i]] < 0);
    return inverted;
}

}  // namespace fieldloom::audio
