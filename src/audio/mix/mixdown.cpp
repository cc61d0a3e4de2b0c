#include "fieldloom/audio/mix/mixdown.hpp"

#include <ebur128.h>

#include <memory>

#include "fieldloom/audio/mix/limiter.hpp"
#include "fieldloom/core/progress.hpp"

namespace fieldloom::audio {
namespace {

constexpr std::int64_t block_size = 512 * Limiter::chunk;

class LoudnessMeter {
public:
    explicit LoudnessMeter(int sample_rate)
        : state_(ebur128_init(1, sample_rate, EBUR128_MODE_I | EBUR128_MODE_HISTOGRAM)) {
        if (!state_) throw std::bad_alloc();
        ebur128_set_channel(state_.get(), 0, EBUR128_DUAL_MONO);
    }

    void add(std::span<const float> samples) { ebur128_add_frames_float(state_.get(), samples.data(), samples.size()); }

    double integrated_lufs() const {
        double lufs = 0;
        ebur128_loudness_global(state_.get(), &lufs);
        return lufs;
    }

private:
    struct Destroy {
        void operator()(ebur128_state* state) const { ebur128_destroy(&state); }
    };
    std::unique_ptr<ebur128_state, Destroy> state_;
};

float gain_at(const Fader& fader, std::int64_t tick) {
    const auto next = std::ranges::upper_bound(fader.steps, tick, {}, &GainStep::tick);
    return next == fader.steps.begin() ? 0 : std::prev(next)->gain;
}

}  // namespace

void add_through_fader(const MixPlan& plan, std::size_t source, const ReadSource& read, std::int64_t first_sample,
                       std::span<float> out) {
    const std::int64_t hop = samples_per_tick(plan.sample_rate);
    const std::int64_t end_sample = first_sample + std::ssize(out);
    const Fader& fader = plan.faders[source];
    const auto gain_between = [&](std::int64_t tick) {
        return (gain_at(fader, tick - 1) + gain_at(fader, tick)) * (fader.inverted ? -0.5F : 0.5F);
    };
    std::vector<float> samples;
    for (std::int64_t tick = first_sample / hop; tick * hop < end_sample; ++tick) {
        const float from = gain_between(tick);
        const float to = gain_between(tick + 1);
        if (from == 0 && to == 0) continue;
        if (samples.empty()) {
            samples.resize(out.size());
            read(source, first_sample, samples);
        }
        const float slope = (to - from) / hop;
        const auto start = static_cast<int>(tick * hop - first_sample);
        const auto end = static_cast<int>(std::min(start + hop, std::ssize(out)));
        for (int i = std::max(0, start); i < end; ++i) {
            // A gap in a stem is exactly 0, and has no offset to take away.
            if (samples[i] != 0) out[i] += (samples[i] - fader.dc_offset) * (from + slope * (i - start));
        }
    }
}

void apply_faders(const MixPlan& plan, const ReadSource& read, std::int64_t first_sample, std::span<float> out) {
    std::ranges::fill(out, 0.F);
    for (std::size_t source = 0; source < plan.faders.size(); ++source)
        add_through_fader(plan, source, read, first_sample, out);
}

Loudness mix_down(const MixPlan& plan, const ReadSource& read, std::int64_t first_sample, std::int64_t count,
                  const std::function<void(std::span<const float>)>& write) {
    const auto pass = [&](double gain_db, bool is_final) {
        core::Progress progress(is_final ? "Mixing" : "Measuring loudness", static_cast<double>(count));
        Limiter limiter(plan.sample_rate, db_to_amplitude(mix_ceiling_dbtp));
        LoudnessMeter meter(plan.sample_rate);
        std::vector<float> block(block_size);
        constexpr std::int64_t late = Limiter::latency;
        for (std::int64_t at = 0; at < count + late; at += block_size) {
            apply_faders(plan, read, first_sample + at, block);
            for (const float gain = db_to_amplitude(gain_db); float& sample : block) sample *= gain;
            limiter.process(block);
            const std::span<const float> ready(block.begin() + (at == 0 ? late : 0),
                                               block.begin() + std::min(block_size, count + late - at));
            meter.add(ready);
            if (is_final) write(ready);
            progress.advance(static_cast<double>(ready.size()));
        }
        return Loudness{meter.integrated_lufs(), 20 * std::log10(limiter.peak()), gain_db};
    };

    // The limiter takes back part of any gain, nearly all of it from claps, so the secant method finds how much.
    constexpr double most_gain_db = 30;
    double gain_db = 0;
    double step_db = 0;
    double last_miss_db = 0;
    for (int tries = 0; tries < 8 && gain_db < most_gain_db; ++tries) {
        const double miss_db = plan.loudness_lufs - pass(gain_db, false).integrated_lufs;
        if (!std::isfinite(miss_db)) break;
        const double slope = tries == 0 ? 1 : std::clamp((last_miss_db - miss_db) / step_db, 0.1, 1.0);
        step_db = std::min(miss_db / slope, most_gain_db - gain_db);
        gain_db += step_db;
        last_miss_db = miss_db;
        if (std::abs(miss_db) < 0.3) break;
    }
    return pass(gain_db, true);
}

}  // namespace fieldloom::audio
