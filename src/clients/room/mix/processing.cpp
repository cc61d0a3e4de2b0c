#include "fieldloom/clients/room/mix/processing.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>

#include "fieldloom/audio/calibration.hpp"
#include "fieldloom/audio/dsp/filters.hpp"
#include "fieldloom/audio/dsp/response.hpp"
#include "fieldloom/clients/room/framing.hpp"
#include "fieldloom/clients/room/mix/channel_reader.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/progress.hpp"

namespace fieldloom::clients::room {
namespace {

namespace dsp = audio::dsp;

constexpr std::int64_t block_frames = 8192;

/// Calls `use` with each microphone and the value, for every "MIC=VALUE". Either may hold '=' too.
template <typename Use>
void for_each_named(const Shoot& shoot, const char* option, const std::vector<std::string>& texts, const Use& use) {
    for (const std::string& text : texts) {
        std::size_t equals = text.find('=');
        while (equals != std::string::npos && find_microphones(shoot, text.substr(0, equals)).empty()) {
            equals = text.find('=', equals + 1);
        }
        if (equals == std::string::npos) {
            throw core::BadInput(fmt::format("{}: '{}' does not start with a microphone and '='; they are {}", option,
                                             text, microphone_names(shoot)));
        }
        for (const std::size_t microphone : find_microphones(shoot, text.substr(0, equals))) {
            use(microphone, text.substr(equals + 1));
        }
    }
}

void take_calibration(const std::filesystem::path& path, const Shoot& shoot, dsp::ChainSetup& setup) {
    const audio::RigCalibration calibration = audio::read_calibration(path);
    for (std::size_t i = 0; i < shoot.microphones.size(); ++i) {
        const Microphone& microphone = shoot.microphones[i];
        setup.sources[i].response =
            dsp::calibrated_response(calibration, shoot.stems[microphone.stem].name, microphone.channel);
        if (!setup.sources[i].response.empty()) continue;
        core::log(core::Severity::warning,
                  fmt::format("the calibration has no source named like {}, which stays uncorrected", microphone.name));
    }
}

/// The microphones that have a talker, those who say most first.
std::vector<std::size_t> choose_separated(const Shoot& shoot, std::span<const audio::Speech> speech) {
    std::vector<double> spoken_s(shoot.microphones.size());
    for (const audio::Speech& turn : speech) spoken_s[turn.microphone] += turn.end_s - turn.start_s;
    std::vector<std::size_t> chosen;
    for (std::size_t i = 0; i < spoken_s.size(); ++i) {
        if (spoken_s[i] > 0 && !shoot.microphones[i].relayed) chosen.push_back(i);
    }
    std::ranges::stable_sort(chosen, std::greater{}, [&](std::size_t i) { return spoken_s[i]; });
    if (chosen.size() < 2) {
        core::log(core::Severity::note,
                  "there is nothing to separate: it takes two microphones that each have a talker");
        return {};
    }
    if (chosen.size() > dsp::most_separated) {
        core::log(core::Severity::warning,
                  fmt::format("only the {} busiest microphones are separated", dsp::most_separated));
        chosen.resize(dsp::most_separated);
    }
    return chosen;
}

/// The blocks of some microphones, which chains work on in place.
class Desk {
public:
    explicit Desk(const Shoot& shoot) : shoot_(shoot) {}

    void add(std::size_t microphone) {
        blocks_[microphone].resize(block_frames);
        readers_.try_emplace(shoot_.microphones[microphone].stem, stem_of(microphone).path);
    }

    std::int64_t frame_at(double timeline_s) const {
        return std::llround((timeline_s - shoot_.timeline.start_s) * shoot_.timeline.sample_rate);
    }

    bool was_recording(std::size_t microphone, std::int64_t frame) const {
        const auto holds = [&](const Span& span) {
            return frame_at(span.start_s) <= frame && frame < frame_at(span.end_s);
        };
        return std::ranges::any_of(stem_of(microphone).recorded, holds);
    }

    std::span<float> block(std::size_t microphone) { return blocks_.at(microphone); }

    void read(std::int64_t first) {
        for (auto& [index, samples] : blocks_) {
            const Microphone& microphone = shoot_.microphones[index];
            readers_.at(microphone.stem).read(microphone.channel, first, samples);
        }
    }

    void run(dsp::Chain& chain, const std::vector<std::size_t>& microphones) {
        std::vector<dsp::StemInput> inputs(microphones.size());
        std::vector<std::span<float>> stems(microphones.size());
        for (std::size_t i = 0; i < stems.size(); ++i) inputs[i].samples = stems[i] = block(microphones[i]);
        chain.process(block_frames, inputs, {.stems = stems});
    }

    /// A patch would ring on where its device recorded nothing.
    void silence_gaps(std::size_t microphone, std::int64_t first) {
        const auto index = [&](double timeline_s) {
            return std::clamp<std::int64_t>(frame_at(timeline_s) - first, 0, block_frames);
        };
        const std::span<float> samples = block(microphone);
        std::int64_t from = 0;
        for (const Span& span : stem_of(microphone).recorded) {
            std::fill(samples.begin() + from, samples.begin() + std::max(from, index(span.start_s)), 0.F);
            from = std::max(from, index(span.end_s));
        }
        std::fill(samples.begin() + from, samples.end(), 0.F);
    }

private:
    const Stem& stem_of(std::size_t microphone) const { return shoot_.stems[shoot_.microphones[microphone].stem]; }

    const Shoot& shoot_;
    std::map<std::size_t, ChannelReader> readers_;
    std::map<std::size_t, std::vector<float>> blocks_;
};

/// The first frames of blocks in which each of the other microphones hears a few seconds of that talker.
std::vector<std::int64_t> choose_lessons(std::size_t talker, const std::vector<std::size_t>& microphones,
                                         std::span<const audio::Speech> turns, const Desk& desk) {
    constexpr double seconds_each = 6;
    std::map<std::size_t, std::int64_t> wanted;
    for (const std::size_t other : microphones) {
        if (other != talker) wanted[other] = desk.frame_at(seconds_each) - desk.frame_at(0);
    }
    std::vector<std::int64_t> lessons;
    for (const audio::Speech& turn : turns) {
        if (turn.microphone != talker) continue;
        for (std::int64_t at = desk.frame_at(turn.start_s); at < desk.frame_at(turn.end_s); at += block_frames) {
            bool is_wanted = false;
            for (auto& [other, frames] : wanted) {
                if (frames <= 0 || !desk.was_recording(other, at)) continue;
                frames -= block_frames;
                is_wanted = true;
            }
            if (is_wanted) lessons.push_back(at);
        }
    }
    return lessons;
}

/// Lets the chain hear a little of each talker first, so that a file is separated from its first word. The second
/// round is heard knowing every talker.
void rehearse(dsp::Chain& chain, const std::vector<std::size_t>& microphones, std::span<const audio::Speech> speech,
              Desk& desk, int sample_rate) {
    std::vector<audio::Speech> turns(speech.begin(), speech.end());
    std::stable_partition(turns.begin(), turns.end(),
                          [](const audio::Speech& turn) { return turn.end_s - turn.start_s > 2; });
    for (int round = 0; round < 2; ++round) {
        for (const std::size_t talker : microphones) {
            const std::vector<std::int64_t> lessons = choose_lessons(talker, microphones, turns, desk);
            for (auto lesson = lessons.begin(); lesson != lessons.end(); ++lesson) {
                desk.read(*lesson);
                desk.run(chain, microphones);
                if (lesson + 1 != lessons.end() && lesson[1] == *lesson + block_frames) continue;
                chain.process(sample_rate / 2, std::vector<dsp::StemInput>(microphones.size()), {});
            }
        }
    }
}

class Energy {
public:
    explicit Energy(int sample_rate) : weighting_(dsp::k_weighting(sample_rate)) {}

    void add(std::span<const float> samples) {
        weighted_.assign(samples.begin(), samples.end());
        weighting_.process(weighted_);
        sum_ += std::inner_product(weighted_.begin(), weighted_.end(), weighted_.begin(), 0.0);
    }

    double sum() const { return sum_; }

private:
    dsp::Cascade weighting_;
    std::vector<float> weighted_;
    double sum_ = 1e-12;
};

struct Track {
    std::filesystem::path path;
    assets::WavWriter file;
    std::int64_t latency = 0;
    Energy unshaped;
    Energy shaped;

    Track(std::filesystem::path destination, const Timeline& timeline)
        : path(std::move(destination)),
          file(path, {timeline.sample_rate, 1, assets::WavEncoding::float32, timeline.time_reference}),
          unshaped(timeline.sample_rate),
          shaped(timeline.sample_rate) {}
};

}  // namespace

Processing::Processing(const SoundOptions& options, const Shoot& shoot)
    : shoot_(shoot),
      separate_(options.separate),
      setup_{.sample_rate = shoot.timeline.sample_rate,
             .sources = std::vector<dsp::SourceSetup>(shoot.microphones.size()),
             .loudness_lufs = options.loudness_lufs,
             .bed = options.bed,
             .viewpoint = options.viewpoint} {
    auto& sources = setup_.sources;
    if (options.calibration) take_calibration(*options.calibration, shoot, setup_);
    for_each_named(shoot, "--response", options.responses,
                   [&](std::size_t i, const std::string& file) { sources[i].response = dsp::read_response(file); });
    for_each_named(shoot, "--patch", options.patches, [&](std::size_t i, const std::string& file) {
        if (file.empty() || !sources[i].patch.empty()) {
            throw core::BadInput(fmt::format("--patch: give {} one Faust file", shoot.microphones[i].name));
        }
        sources[i].patch = file;
    });
    for_each_named(shoot, "--position", options.positions, [&](std::size_t i, const std::string& text) {
        sources[i].position = parse_position("--position", text);
    });

    dsp::ChainSetup shaping{.sample_rate = setup_.sample_rate};
    for (std::size_t i = 0; i < sources.size(); ++i) {
        if (sources[i].response.empty() && sources[i].patch.empty()) continue;
        shaped_.push_back(i);
        shaping.sources.emplace_back(sources[i]).in_mix = false;
    }
    if (!shaped_.empty()) shaper_ = std::make_unique<dsp::Chain>(shaping);
}

std::vector<ProcessedStem> Processing::write(std::span<const audio::Speech> speech, OutputFolder& out) {
    const Timeline& timeline = shoot_.timeline;
    const std::vector<std::size_t> separated =
        separate_ ? choose_separated(shoot_, speech) : std::vector<std::size_t>();
    if (separated.empty() && shaped_.empty()) return {};
    // Separation has a chain of its own, so that no patch hears the rehearsal.
    const dsp::ChainSetup separating{
        .sample_rate = timeline.sample_rate,
        .sources = std::vector(separated.size(), dsp::SourceSetup{.separate = true, .in_mix = false})};
    dsp::Chain separator(separating);

    Desk desk(shoot_);
    std::map<std::size_t, Track> tracks;
    std::int64_t longest_latency = 0;
    const auto add_stage = [&](const std::vector<std::size_t>& microphones, std::size_t latency) {
        for (const std::size_t i : microphones) {
            if (!tracks.contains(i))
                tracks.try_emplace(i, out.claim_stem(shoot_.microphones[i].name + "-processed"), timeline);
            desk.add(i);
            longest_latency = std::max(longest_latency, tracks.at(i).latency += static_cast<std::int64_t>(latency));
        }
    };
    add_stage(separated, dsp::Chain::latency(separating));
    add_stage(shaped_, dsp::Chain::latency({}));
    out.require_space(static_cast<double>(sizeof(float) * tracks.size() * timeline.frames));

    core::Progress progress("Processing", static_cast<double>(timeline.frames + longest_latency));
    rehearse(separator, separated, speech, desk, timeline.sample_rate);
    for (std::int64_t at = 0; at < timeline.frames + longest_latency; at += block_frames) {
        desk.read(at);
        desk.run(separator, separated);
        for (const std::size_t i : shaped_) tracks.at(i).unshaped.add(desk.block(i));
        if (shaper_) desk.run(*shaper_, shaped_);
        for (const std::size_t i : shaped_) tracks.at(i).shaped.add(desk.block(i));
        for (auto& [i, track] : tracks) {
            desk.silence_gaps(i, at - track.latency);
            track.file.write(within_file(desk.block(i), at - track.latency, timeline.frames));
        }
        progress.advance(block_frames);
    }

    std::vector<ProcessedStem> stems;
    for (auto& [i, track] : tracks) {
        track.file.commit();
        constexpr double most_level = 30;
        const double level =
            std::clamp(std::sqrt(track.shaped.sum() / track.unshaped.sum()), 1 / most_level, most_level);
        stems.push_back({i, track.path, static_cast<float>(level)});
    }
    return stems;
}

}  // namespace fieldloom::clients::room
