#include "fieldloom/audio/mix/hearing.hpp"

#include <bit>
#include <numeric>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

constexpr std::size_t correlation_size = 256;

/// The power response of ITU-R BS.1770's two filters to within about half a decibel, and nothing of DC.
float k_weight(float hz) {
    if (hz < 60) return 0;
    const float shelf = std::pow(hz / 1680, 4.F);
    const float high_pass = hz * hz / (hz * hz + 38 * 38);
    return high_pass * high_pass * (1 + 2.51F * shelf) / (1 + shelf);
}

/// For each beat, the lowest that `level_of` a sound stayed for 0.1 s within 3 s of it. That follows automatic gain
/// and air conditioning.
template <typename Pick>
std::vector<Level> noise_floors(const Hearing& hearing, const Pick& level_of) {
    constexpr int lasting = 5;
    constexpr std::ptrdiff_t reach = 6;
    std::vector<Level> lowest(hearing.clarity.size(), Level(1e5));
    const int origin = hearing.extent().first;
    for (const Ticks working : hearing.working) {
        const Ticks ticks = working.within(hearing.extent());
        for (int at = ticks.first - origin; at + lasting <= ticks.end - origin; ++at) {
            Level top;
            for (int i = 0; i < lasting; ++i) top = std::max(top, level_of(hearing.sounds[at + i]));
            lowest[at / ticks_per_beat] = std::min(lowest[at / ticks_per_beat], top);
        }
    }
    std::vector<Level> floors(lowest.size());
    for (std::ptrdiff_t beat = 0; beat < std::ssize(floors); ++beat) {
        floors[beat] = *std::min_element(lowest.begin() + std::max<std::ptrdiff_t>(0, beat - reach),
                                         lowest.begin() + std::min(std::ssize(lowest), beat + reach + 1));
    }
    return floors;
}

/// A flat battery or a pulled cable takes even the noise away. So does a noise gate, but it does so again and again.
std::vector<Ticks> without_deaths(const Hearing& hearing, float usual_floor_db) {
    constexpr int most_deaths = 3;
    std::vector<Ticks> alive;
    int deaths = 0;
    for (const Ticks working : hearing.working) {
        int since = working.first;
        for (int tick = working.first; tick < working.end; ++tick) {
            const int first = tick;
            while (tick < working.end && hearing.at(tick).level.db() < usual_floor_db - 15) ++tick;
            if (tick - first < ticks_per_second) continue;
            ++deaths;
            if (first - 2 > since) alive.push_back({since, first - 2});
            since = tick;
        }
        if (since < working.end) alive.push_back({since, working.end});
    }
    return deaths > most_deaths ? hearing.working : alive;
}

}  // namespace

const std::array<float, 256> Level::powers = [] {
    std::array<float, 256> table{};
    for (std::size_t step = 0; step < table.size(); ++step) table[step] = db_to_power(silence_db + step);
    return table;
}();

Level::Level(double power) : step_(std::lrint(std::min(255.F, power_to_db(power) - silence_db))) {}

bool Hearing::works_throughout(Ticks ticks) const {
    const auto found = std::ranges::lower_bound(working, ticks.end, {}, &Ticks::end);
    return found != working.end() && found->first <= ticks.first;
}

void Hearing::settle() {
    constexpr float above_noise_db = 9;
    constexpr float below_speech_db = 27;  // Anything fainter is breath, rustle or headphones.
    noise.resize(clarity.size());
    for (std::size_t band = 0; band < voice_band_count; ++band) {
        const auto lowest = noise_floors(*this, [band](const Sound& sound) { return sound.bands[band]; });
        for (std::size_t beat = 0; beat < noise.size(); ++beat) noise[beat][band] = lowest[beat];
    }
    const auto floors = noise_floors(*this, [](const Sound& sound) { return sound.level; });
    const auto floor_at = [&](std::size_t i) { return floors[i / ticks_per_beat].db(); };

    std::vector<float> values;
    for (std::size_t i = 0; i < sounds.size(); ++i) {
        if (sounds[i].level.db() > floor_at(i) + above_noise_db) values.push_back(sounds[i].level.db());
    }
    if (values.empty()) return;
    const float faintest_db = quantile(values, 0.95) - below_speech_db;

    values.clear();
    for (std::size_t i = 0; i < sounds.size(); ++i) {
        sounds[i].heard = sounds[i].level.db() > std::max(faintest_db, floor_at(i) + above_noise_db);
        if (sounds[i].heard) values.push_back(floor_at(i));
    }
    working = without_deaths(*this, quantile(values, 0.25));
}

Listener::Listener(int sample_rate, int first_beat)
    : hop_(samples_per_tick(sample_rate)),
      spectrum_(std::bit_ceil(2 * hop_)),
      correlation_(correlation_size),
      bin_hz_(static_cast<float>(sample_rate) / spectrum_.samples().size()),
      window_(hann_window(2 * hop_)),
      power_(std::min(spectrum_.bins().size(), static_cast<std::size_t>(12'000 / bin_hz_))),
      pending_(hop_ / 2) {
    for (std::size_t bin = 0; bin < power_.size(); ++bin) loudness_weights_.push_back(k_weight(bin * bin_hz_));
    std::ranges::fill(spectrum_.samples(), 0.F);
    for (VoiceBands<float>& bands : peak_db_) bands.fill(silence_db);
    hearing_.first_beat = first_beat;
}

void Listener::push(std::span<const float> samples) {
    pending_.insert(pending_.end(), samples.begin(), samples.end());
    std::size_t used = 0;
    for (; used + window_.size() <= pending_.size(); used += hop_) measure({&pending_[used], window_.size()});
    pending_.erase(pending_.begin(), pending_.begin() + used);
}

Hearing Listener::finish() && {
    push(std::vector<float>(hop_));
    while (hearing_.sounds.size() % ticks_per_beat != 0) push(std::vector<float>(hop_));
    hearing_.dc_offset = static_cast<float>(dc_sum_ / std::max(1, dc_count_));
    hearing_.sounds.shrink_to_fit();
    return std::move(hearing_);
}

void Listener::measure(std::span<const float> samples) {
    Sound sound;
    VoiceBands<float> bands{};
    if (std::ranges::any_of(samples, [](float x) { return x != 0; })) {
        apply_window(samples, window_, spectrum_.samples().first(samples.size()));
        spectrum_.forward();
        const auto bins = spectrum_.bins();
        // A Hann window's mean is 1/2 and its mean square 3/8; half the power is at negative frequencies.
        const float scale = 2 / (0.375F * window_.size() * spectrum_.samples().size());
        for (std::size_t i = 0; i < power_.size(); ++i) {
            power_[i] = scale * (bins[i].real() * bins[i].real() + bins[i].imag() * bins[i].imag());
        }
        const auto edge = [&](std::size_t i) {
            return power_.begin() + std::min(power_.size(), static_cast<std::size_t>(band_edges_hz[i] / bin_hz_));
        };
        for (std::size_t band = 0; band < voice_band_count; ++band)
            bands[band] = std::reduce(edge(band), edge(band + 1));
        std::ranges::transform(bands, sound.bands.begin(), [](float power) { return Level(power); });
        sound.level = Level(std::reduce(bands.begin(), bands.end() - 1));
        sound.loudness = Level(std::transform_reduce(power_.begin(), power_.end(), loudness_weights_.begin(), 0.F));
        sound.voiced = has_pitch();
        dc_sum_ += bins[0].real() / hop_;
        ++dc_count_;
    }

    // A peak is held to fall more slowly than the echoes of any room that people talk in.
    constexpr float fall_db = 1;
    const std::size_t now = hearing_.sounds.size() % ticks_per_second;
    const VoiceBands<float>& before = peak_db_[(now + ticks_per_second - 1) % ticks_per_second];
    for (std::size_t band = 0; band < voice_band_count; ++band) {
        const float db = sound.bands[band].db();
        peak_db_[now][band] = std::max(db, before[band] - fall_db);
        dip_db_[now][band] = peak_db_[now][band] - db;
    }
    hearing_.sounds.push_back(sound);
    if (hearing_.sounds.size() % ticks_per_beat == 0) hearing_.clarity.push_back(clarity());
}

/// Looks for a period of 2.5 to 14 ms in the autocorrelation of the square root of the power below 2 kHz, which no
/// single resonance dominates (Tolonen and Karjalainen's generalised autocorrelation).
bool Listener::has_pitch() {
    const auto bins = correlation_.bins();
    for (std::size_t i = 0; i < bins.size(); ++i) {
        bins[i] = i * bin_hz_ > 80 && i * bin_hz_ < 2000 ? std::sqrt(power_[i]) : 0;
    }
    correlation_.inverse();
    const auto lags = correlation_.samples();
    const auto lag = [&](float seconds) { return lags.begin() + std::lround(seconds * bin_hz_ * correlation_size); };
    return *std::max_element(lag(0.0025F), lag(0.014F)) > 0.25F * lags[0];
}

/// Only the dips just after the loudest sounds count, and only so far down. The usual measure, the variance of the
/// envelope, takes a far microphone with a noise gate for a near one.
float Listener::clarity() const {
    constexpr float near_top_db = 10;
    constexpr float deepest_db = 20;
    float total = 0;
    for (std::size_t band = 0; band < voice_band_count; ++band) {
        float top = silence_db;
        for (const VoiceBands<float>& peaks : peak_db_) top = std::max(top, peaks[band]);
        float dips = 0;
        int count = 0;
        for (std::size_t tick = 0; tick < ticks_per_second; ++tick) {
            if (peak_db_[tick][band] < top - near_top_db) continue;
            dips += std::min(dip_db_[tick][band], deepest_db);
            ++count;
        }
        total += dips / count;
    }
    return total / voice_band_count;
}

}  // namespace fieldloom::audio
