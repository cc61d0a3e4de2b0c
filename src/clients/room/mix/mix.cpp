#include "fieldloom/clients/room/mix/mix.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <map>

#include "fieldloom/assets/wav.hpp"
#include "fieldloom/audio/mix/mixdown.hpp"
#include "fieldloom/clients/room/mix/bed.hpp"
#include "fieldloom/clients/room/mix/channel_reader.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/progress.hpp"

namespace fieldloom::clients::room {
namespace {

/// The mix counts from a whole second of the timeline, so that a device which starts earlier moves none of its ticks.
struct MixClock {
    explicit MixClock(const Timeline& timeline)
        : origin_s(std::floor(timeline.start_s)),
          tick_s(audio::seconds_per_tick(timeline.sample_rate)),
          stem_start(std::llround((timeline.start_s - origin_s) * timeline.sample_rate)) {}

    double tick(double timeline_s) const { return (timeline_s - origin_s) / tick_s; }

    double origin_s;
    double tick_s;
    std::int64_t stem_start;  ///< The mix's sample at the stems' frame 0.
};

/// Where a stem can be relied on. It stops a tick short of each gap, so that a stand-in has faded in by then.
std::vector<audio::Ticks> working_ticks(const Stem& stem, const MixClock& clock) {
    constexpr double shortest_gap_s = 0.02;  // Changing microphone for less would be heard more than the gap.
    std::vector<Span> joined;
    for (const Span& span : stem.recorded) {
        if (joined.empty() || span.start_s - joined.back().end_s >= shortest_gap_s) joined.push_back(span);
        joined.back().end_s = span.end_s;
    }
    std::vector<audio::Ticks> working;
    for (const Span& span : joined) {
        const audio::Ticks ticks{static_cast<int>(std::ceil(clock.tick(span.start_s))) + 1,
                                 static_cast<int>(std::floor(clock.tick(span.end_s))) - 1};
        if (ticks.size() > 0) working.push_back(ticks);
    }
    return working;
}

/// Fills in the sources that are channels of one stem.
void listen_to_stem(const Shoot& shoot, std::size_t stem, std::span<audio::MixSource> sources,
                    core::Progress& progress) {
    const MixClock clock(shoot.timeline);
    const auto working = working_ticks(shoot.stems[stem], clock);
    if (working.empty()) return;
    const int first_beat = working.front().first / audio::ticks_per_beat;
    const int last_beat = working.back().end / audio::ticks_per_beat;
    const int rate = shoot.timeline.sample_rate;

    std::map<std::size_t, audio::Listener> listeners;
    for (std::size_t i = 0; i < sources.size(); ++i) {
        if (shoot.microphones[i].stem == stem) listeners.try_emplace(i, rate, first_beat);
    }
    ChannelReader reader(shoot.stems[stem].path);
    std::vector<float> beat(audio::ticks_per_beat * audio::samples_per_tick(rate));
    for (int number = first_beat; number <= last_beat; ++number) {
        for (auto& [i, listener] : listeners) {
            reader.read(shoot.microphones[i].channel, number * std::ssize(beat) - clock.stem_start, beat);
            listener.push(beat);
        }
        progress.advance(static_cast<double>(listeners.size()) / (last_beat + 1 - first_beat));
    }
    for (auto& [i, listener] : listeners) {
        sources[i] = {std::move(listener).finish(), shoot.microphones[i].on_camera, shoot.microphones[i].relayed};
        sources[i].hearing.working = working;
    }
}

std::vector<audio::MixSource> listen(const Shoot& shoot) {
    std::vector<audio::MixSource> sources(shoot.microphones.size());
    core::Progress progress("Listening", static_cast<double>(sources.size()));
    tbb::parallel_for(std::size_t{0}, shoot.stems.size(),
                      [&](std::size_t stem) { listen_to_stem(shoot, stem, sources, progress); });
    return sources;
}

}  // namespace

MixRecord write_mix(const Shoot& shoot, const std::filesystem::path& destination, Processing& processing,
                    OutputFolder& out) {
    const Timeline& timeline = shoot.timeline;
    const MixClock clock(timeline);
    std::map<std::size_t, ChannelReader> readers;
    std::map<std::size_t, assets::WavReader> processed;
    const audio::ReadSource read = [&](std::size_t source, std::int64_t first_sample, std::span<float> samples) {
        if (processed.contains(source)) return processed.at(source).read(first_sample - clock.stem_start, samples);
        const Microphone& microphone = shoot.microphones[source];
        ChannelReader& reader = readers.try_emplace(microphone.stem, shoot.stems[microphone.stem].path).first->second;
        reader.read(microphone.channel, first_sample - clock.stem_start, samples);
    };
    // Who speaks is told from the raw stems, which still have the bleed and the echoes that show it.
    audio::MixPlan plan = audio::plan_mix(listen(shoot), timeline.sample_rate, read);
    plan.loudness_lufs = processing.setup().loudness_lufs;
    MixRecord record;
    for (const audio::Fader& fader : plan.faders) record.microphones.push_back({fader.open_s, fader.inverted});
    for (const audio::Speech& speech : plan.speech) {
        record.speech.push_back({speech.microphone, speech.start_s + clock.origin_s, speech.end_s + clock.origin_s});
    }
    for (const ProcessedStem& stem : processing.write(record.speech, out)) {
        processed.try_emplace(stem.microphone, record.other_files.emplace_back(stem.path));
        record.microphones[stem.microphone].processed = stem.path;
        audio::Fader& fader = plan.faders[stem.microphone];
        for (audio::GainStep& step : fader.steps) step.gain /= stem.level;
        if (!processing.setup().sources[stem.microphone].patch.empty()) fader.dc_offset = 0;
    }

    assets::WavWriter file(destination, {timeline.sample_rate, 2, assets::WavEncoding::pcm24, timeline.time_reference});
    std::vector<float> stereo;
    const auto loudness = audio::mix_down(plan, read, clock.stem_start, timeline.frames, [&](auto mono) {
        stereo.resize(2 * mono.size());
        for (std::size_t i = 0; i < mono.size(); ++i) stereo[2 * i] = stereo[2 * i + 1] = mono[i];
        file.write(stereo);
    });
    file.commit();
    if (std::abs(loudness.integrated_lufs - plan.loudness_lufs) > 1) {
        core::log(core::Severity::warning,
                  fmt::format("the mix is at {:.1f} LUFS, not {}: it holds too little sustained sound",
                              loudness.integrated_lufs, plan.loudness_lufs));
    }

    record.loudness_lufs = loudness.integrated_lufs;
    record.true_peak_dbtp = loudness.true_peak_dbtp;
    if (processing.setup().bed) {
        const auto files =
            write_bed({plan, read, clock.stem_start, loudness.gain_db}, processing.setup(), timeline, out);
        record.bed = files.front();
        record.other_files.insert(record.other_files.end(), files.begin(), files.end());
    }
    return record;
}

}  // namespace fieldloom::clients::room
