#include "fieldloom/audio/sync/analysis_track.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "fieldloom/audio/resampler.hpp"

namespace fieldloom::audio {
namespace {

/// Sixteen bits under a scale of their own keep quiet recordings whole in half the space of floats.
struct Packet {
    static constexpr std::int64_t size = 256;
    float scale;
    std::array<std::int16_t, size> values;
};

constexpr std::int64_t packets_per_page = 256;
constexpr std::int64_t page_size = packets_per_page * Packet::size;

void pack(std::span<const float, Packet::size> samples, Packet& packet) {
    std::int32_t peak_bits = 0;  // Magnitudes order as their bits do, and this way the loop vectorises.
    for (const float sample : samples) peak_bits = std::max(peak_bits, std::bit_cast<std::int32_t>(std::abs(sample)));
    packet.scale = std::max(std::bit_cast<float>(peak_bits), 1e-20F) / 32767;
    const float gain = 1 / packet.scale;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        packet.values[i] = static_cast<std::int16_t>(static_cast<std::int32_t>(samples[i] * gain + 32768.5F) - 32768);
    }
}

/// Adds a recording's channels together, turning over any that would cancel the loudest.
class Downmix {
public:
    explicit Downmix(std::size_t channels) : products_(channels * channels), signs_(channels, 1) {}

    void append(std::span<const float> interleaved, std::vector<float>& mono) {
        const std::size_t channels = signs_.size();
        if (channels == 1) {
            mono.insert(mono.end(), interleaved.begin(), interleaved.end());
            return;
        }
        update_signs(interleaved);
        const std::size_t old = mono.size();
        mono.resize(old + interleaved.size() / channels);
        for (std::size_t channel = 0; channel < channels; ++channel) {
            const float sign = signs_[channel];
            for (std::size_t i = old, at = channel; i < mono.size(); ++i, at += channels) {
                mono[i] += sign * interleaved[at];
            }
        }
    }

private:
    void update_signs(std::span<const float> interleaved) {
        const std::size_t channels = signs_.size();
        const auto product = [&](std::size_t a, std::size_t b) -> double& { return products_[a * channels + b]; };
        for (std::size_t at = 0; at < interleaved.size(); at += 16 * channels * channels) {
            for (std::size_t a = 0; a < channels; ++a) {
                for (std::size_t b = 0; b < channels; ++b) product(a, b) += interleaved[at + a] * interleaved[at + b];
            }
        }
        std::size_t loudest = 0;
        for (std::size_t a = 0; a < channels; ++a) loudest = product(a, a) > product(loudest, loudest) ? a : loudest;
        for (std::size_t a = 0; a < channels; ++a) {
            const double agreement = signs_[a] * signs_[loudest] * product(a, loudest);
            if (agreement < -0.8 * std::sqrt(product(a, a) * product(loudest, loudest))) signs_[a] = -signs_[a];
        }
    }

    std::vector<double> products_;
    std::vector<float> signs_;
};

}  // namespace

AnalysisTrack::AnalysisTrack(core::ScratchFile& scratch, int sample_rate, int channels, const SampleSource& source)
    : scratch_(&scratch) {
    const double step = sample_rate / analysis_rate;
    const Resampler resampler(32, step);
    Downmix downmix(channels);
    OutlineBuilder builder;
    std::vector<float> interleaved(8192 * channels);
    std::vector<float> page(page_size);
    std::vector<float> mono(resampler.reach());
    std::int64_t mono_first = -resampler.reach();
    std::int64_t frames = 0;
    bool ended = false;
    for (std::int64_t done = 0; !ended || static_cast<double>(done) * step < static_cast<double>(frames);) {
        const double position = static_cast<double>(done) * step - static_cast<double>(mono_first);
        const auto needed = static_cast<std::size_t>(position + page_size * step) + resampler.reach() + 2;
        while (!ended && mono.size() < needed) {
            const std::size_t got = source(interleaved);
            downmix.append(std::span(interleaved).first(got * channels), mono);
            frames += static_cast<std::int64_t>(got);
            ended = got == 0;
        }
        mono.resize(std::max(mono.size(), needed));
        resampler.read(mono, position, step, page);
        const auto real = std::clamp<std::int64_t>(std::llround(frames / step) - done, 0, page_size);
        builder.append(std::span(page).first(real));
        store(page);
        done += page_size;
        const auto used = static_cast<std::int64_t>(position + page_size * step) - resampler.reach();
        mono.erase(mono.begin(), mono.begin() + used);
        mono_first += used;
    }
    duration_s_ = static_cast<double>(frames) / sample_rate;
    outline_ = builder.finish();
}

void AnalysisTrack::store(std::span<const float> samples) {
    std::array<Packet, packets_per_page> packets;
    for (std::size_t i = 0; i < packets.size(); ++i) {
        pack(samples.subspan(i * Packet::size).first<Packet::size>(), packets[i]);
    }
    page_offsets_.push_back(scratch_->append(std::as_bytes(std::span(packets))));
}

void AnalysisTrack::read(std::int64_t first, std::span<float> samples) const {
    const std::int64_t end = first + std::ssize(samples);
    const std::int64_t stored_end = std::min(end, std::ssize(page_offsets_) * page_size);
    if (first < 0 || stored_end < end) std::ranges::fill(samples, 0.0F);
    std::array<Packet, packets_per_page> packets;
    for (std::int64_t at = std::max<std::int64_t>(first, 0); at < stored_end;) {
        const std::int64_t page = at / page_size;
        const std::int64_t until = std::min(stored_end, (page + 1) * page_size);
        const auto wanted = std::span(packets).first((until - 1) / Packet::size - at / Packet::size + 1);
        scratch_->read(page_offsets_[page] + at % page_size / Packet::size * sizeof(Packet),
                       std::as_writable_bytes(wanted));
        for (const Packet& packet : wanted) {
            const std::int64_t count = std::min(until - at, Packet::size - at % Packet::size);
            std::ranges::transform(std::span(packet.values).subspan(at % Packet::size, count), &samples[at - first],
                                   [scale = packet.scale](std::int16_t value) { return scale * value; });
            at += count;
        }
    }
}

bool AnalysisTrack::has_sound(double time_s, double reach_s) const {
    const auto step_at = [this](double at_s) {
        const std::int64_t step = std::llround(at_s * Outline::steps_per_second);
        return outline_.sounding.begin() + std::clamp<std::int64_t>(step, 0, std::ssize(outline_.sounding));
    };
    return std::count(step_at(time_s - reach_s), step_at(time_s + reach_s), true) >= 2;
}

}  // namespace fieldloom::audio
