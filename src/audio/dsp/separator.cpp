#include "fieldloom/audio/dsp/separator.hpp"

#include <numbers>

namespace fieldloom::audio::dsp {
namespace {

constexpr std::size_t overlap = 3;
/// Above this, a turn of the head changes a path faster than it can be learnt, and speech has little power.
constexpr double highest_filtered_hz = 8000;

/// How long the others must have been quiet for one to speak alone.
constexpr float quiet_to_learn_s = 0.15F;
constexpr float lowest_gain = 0.1F;

std::size_t hop_for(int sample_rate) {
    return hop_near(0.01, sample_rate);
}

/// The Kaiser window that keeps most of a bin's sound within the band that the hop can sample.
std::vector<float> kaiser_window(std::size_t size) {
    constexpr double shape = std::numbers::pi * overlap / 2;
    std::vector<float> window;
    for (std::size_t i = 0; i < size; ++i) {
        const double x = (2.0 * i + 1) / size - 1;
        window.push_back(
            static_cast<float>(std::cyl_bessel_i(0, shape * std::sqrt(1 - x * x)) / std::cyl_bessel_i(0, shape)));
    }
    return window;
}

}  // namespace

Separator::Separator(int sample_rate, std::size_t sources, const std::vector<std::size_t>& members)
    : hop_(hop_for(sample_rate)),
      fft_(overlap * hop_),
      analysis_window_(kaiser_window(overlap * hop_)),
      delayed_(sources, std::vector<float>(latency(sample_rate) + hop_)),
      cleaned_(fft_.bins().size()),
      error_(cleaned_),
      residue_(fft_.bins().size()) {
    const std::size_t size = analysis_window_.size();
    for (std::size_t i = 0; i < size; ++i) {
        float sum = 0;
        for (std::size_t at = i % hop_; at < size; at += hop_) sum += analysis_window_[at] * analysis_window_[at];
        synthesis_window_.push_back(analysis_window_[i] / (sum * size));
    }
    const std::size_t bins = residue_.size();
    const Voice voice(bins, std::min(bins, static_cast<std::size_t>(highest_filtered_hz * size / sample_rate)),
                      static_cast<float>(hop_) / sample_rate);
    for (const std::size_t source : members) {
        members_.push_back({source, std::vector(Voice::lookahead + 1, cleaned_), voice,
                            std::vector(members.size(), Path(voice)), residue_, std::vector<float>(size)});
    }
}

std::size_t Separator::latency(int sample_rate) {
    return (overlap + Voice::lookahead) * hop_for(sample_rate);
}

void Separator::process(std::span<Step> sources, const Talkers& talkers) noexcept {
    for (std::size_t source = 0; source < sources.size(); ++source) {
        std::vector<float>& delayed = delayed_[source];
        std::ranges::copy(sources[source], &delayed[delayed.size() - hop_ + filled_]);
        std::copy_n(&delayed[filled_], step_size, sources[source].begin());
    }
    for (const Member& member : members_) {
        for (std::size_t i = 0; i < step_size; ++i) sources[member.source][i] += member.change[filled_ + i];
    }
    filled_ = (filled_ + step_size) % hop_;
    if (filled_ != 0) return;

    for (Member& member : members_) analyse(member, talkers);
    // In crosstalk, each talker's frame is first cleaned roughly, or its bleed would be taken from the others twice.
    for (std::size_t index = 0; index < members_.size(); ++index) {
        Voice& voice = members_[index].voice;
        if (!voice.is_silent() && predict(index, talkers)) voice.revise(cleaned_);
    }
    Member* soloist = find_soloist(talkers);
    if (soloist != nullptr) soloist->voice.observe();
    for (std::size_t index = 0; index < members_.size(); ++index) clean(index, soloist, talkers);
    for (auto& delayed : delayed_) std::shift_left(delayed.begin(), delayed.end(), static_cast<std::ptrdiff_t>(hop_));
}

void Separator::forget(std::size_t source) noexcept {
    const auto moved = std::ranges::find(members_, source, &Member::source);
    if (moved == members_.end()) return;
    for (Path& path : moved->paths) path.forget();
    for (Member& member : members_) {
        member.paths[moved - members_.begin()].forget();
        member.voice.forget();
    }
}

void Separator::analyse(Member& member, const Talkers& talkers) {
    const auto samples = std::span(delayed_[member.source]).last(analysis_window_.size());
    const bool has_gap = std::search_n(samples.begin(), samples.end(), step_size, 0.F) != samples.end();
    member.whole_frames = has_gap ? 0 : std::min(member.whole_frames + 1, 1000);
    apply_window(samples, analysis_window_, fft_.samples());
    fft_.forward();
    std::rotate(member.frames.begin(), member.frames.end() - 1, member.frames.end());
    Spectrum& newest = member.frames.front();
    const auto bins = fft_.bins();
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        newest.real[bin] = bins[bin].real();
        newest.imaginary[bin] = bins[bin].imag();
    }
    const bool has_voice = talkers.is_talking(member.source, 0.3F) || talkers.leader() == member.source;
    member.voice.push(has_voice ? &newest : nullptr);
}

Separator::Member* Separator::find_soloist(const Talkers& talkers) {
    Member* soloist = nullptr;
    for (Member& member : members_) {
        const bool leads = talkers.leader() == member.source;
        if (leads && talkers.is_talking(member.source)) soloist = &member;
        if (!leads && talkers.is_talking(member.source, quiet_to_learn_s)) return nullptr;
    }
    // After a gap, the others still hear the echo of what this microphone missed.
    constexpr int settled_frames = 16;
    return soloist != nullptr && soloist->whole_frames > settled_frames ? soloist : nullptr;
}

/// Leaves a member's frame in `cleaned_`, less what bleeds into it, and says whether anything does.
bool Separator::predict(std::size_t index, const Talkers& talkers) {
    cleaned_ = members_[index].frames.back();
    std::ranges::fill(residue_, 0.F);
    bool has_bleed = false;
    for (const Member& other : members_) {
        if (other.voice.is_silent() || !talkers.is_closer(other.source, members_[index].source)) continue;
        other.paths[index].cancel(other.voice, cleaned_);
        other.paths[index].add_residue(other.voice, residue_);
        has_bleed = true;
    }
    return has_bleed;
}

bool Separator::has_only_unknown_bleed(std::size_t index, const Talkers& talkers) const {
    const std::size_t own = members_[index].source;
    return !talkers.is_talking(own) && std::ranges::any_of(members_, [&](const Member& other) {
        return talkers.is_talking(other.source) && talkers.is_closer(other.source, own) &&
               (!other.paths[index].is_learnt() || talkers.is_adrift(own) || talkers.is_adrift(other.source));
    });
}

void Separator::clean(std::size_t index, Member* soloist, const Talkers& talkers) {
    Member& member = members_[index];
    std::shift_left(member.change.begin(), member.change.end(), static_cast<std::ptrdiff_t>(hop_));
    std::fill(member.change.end() - static_cast<std::ptrdiff_t>(hop_), member.change.end(), 0.F);
    const bool learns =
        soloist != nullptr && soloist != &member && member.whole_frames > static_cast<int>(Voice::lookahead);
    const bool has_bleed = predict(index, talkers);
    if (learns) {
        // A path is learnt from the first word on, so that it is ready once it is clear who is closer.
        error_ = cleaned_;
        if (!talkers.is_closer(soloist->source, member.source)) soloist->paths[index].cancel(soloist->voice, error_);
        soloist->paths[index].learn(soloist->voice, error_);
    }
    if (!has_bleed) return;
    const Spectrum& raw = member.frames.back();
    suppress(member, talkers.is_talking(member.source), has_only_unknown_bleed(index, talkers) ? lowest_gain : 1);
    member.voice.revise(cleaned_);

    const auto bins = fft_.bins();
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        bins[bin] = {cleaned_.real[bin] - raw.real[bin], cleaned_.imaginary[bin] - raw.imaginary[bin]};
    }
    fft_.inverse();
    const auto samples = fft_.samples();
    for (std::size_t i = 0; i < samples.size(); ++i) member.change[i] += samples[i] * synthesis_window_[i];
}

/// The wanted power is estimated from this frame and the last one's result (Ephraim and Malah, 1984).
void Separator::suppress(Member& member, bool is_talking, float highest_gain) {
    const float caution = is_talking ? 0.3F : 6;
    constexpr float smoothing = 0.7F;
    constexpr float tiny = 1e-15F;
    const Spectrum& raw = member.frames.back();
    for (std::size_t bin = 0; bin < residue_.size(); ++bin) {
        const float power = cleaned_.power(bin) + tiny;
        const float residue = caution * residue_[bin];
        const float wanted =
            smoothing * member.kept_power[bin] + (1 - smoothing) * std::max(0.F, power - residue) + tiny;
        // A prediction that is wrong, as in a gap or after a move, must not add sound of its own.
        const float most = std::sqrt(4 * raw.power(bin) / power);
        const float gain = std::min(most, std::clamp(wanted / (wanted + residue), lowest_gain, highest_gain));
        cleaned_.real[bin] *= gain;
        cleaned_.imaginary[bin] *= gain;
        member.kept_power[bin] = gain * gain * power;
    }
}

}  // namespace fieldloom::audio::dsp
