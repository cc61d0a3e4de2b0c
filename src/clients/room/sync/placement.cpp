#include "fieldloom/clients/room/sync/placement.hpp"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "fieldloom/clients/room/sync/sources/clip_maps.hpp"
#include "fieldloom/clients/room/sync/sources/devices.hpp"
#include "fieldloom/clients/room/sync/sources/lane_reader.hpp"
#include "fieldloom/clients/room/sync/text.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/progress.hpp"

namespace fieldloom::clients::room {
namespace {

/// What one pass over a take's sound leaves.
struct Listened {
    std::unique_ptr<audio::AnalysisTrack> track;  ///< Null for a camera without sound.
    ChannelSurvey survey;
    bool all_zero = true;
    std::vector<double> part_starts_s;  ///< In the take, with its end last.
    std::vector<std::vector<media::Stamp>> stamps;
};

/// An AAC encoder fills up its last packet, and that filling must not come between two parts. The container knows
/// to a millisecond where the sound ended; if both parts were placed, they know to the sample.
void drop_padding(Clip& first, const Clip& next) {
    constexpr double header_precision_s = 0.0015;
    const media::SoundInfo& sound = sound_of(first);
    if (sound.codec != "aac" || !sound.duration_is_exact || first.duration_s - sound.duration_s < header_precision_s)
        return;
    const double measured_s =
        next.placed() ? first.placement.map.source_s(next.placement.map.start_s()).value_or(0) : 0;
    const bool agree = std::abs(measured_s - sound.duration_s) < header_precision_s;
    first.frames_used = std::llround((agree ? measured_s : sound.duration_s) * sound.sample_rate);
}

class Placer {
public:
    Placer(std::vector<Clip>& clips, const PlacementWishes& wishes, const std::filesystem::path& scratch_folder)
        : clips_(clips), wishes_(wishes), scratch_(scratch_folder) {}

    PlacedTakes run() {
        result_.takes = form_takes(clips_);
        listen_and_place();
        // Parts read as one recording share one clock and meet exactly, which parts placed one by one never do.
        if (auto joined = join_split_takes(result_.takes, clips_); joined.size() < result_.takes.size()) {
            for (Clip& clip : clips_) {
                if (!clip.placed() && clip.placed_by == PlacedBy::sound) clip.placed_by = PlacedBy::continuation;
            }
            for (const Take& take : joined) {
                for (std::size_t part = 1; part < take.parts.size(); ++part) {
                    drop_padding(clips_[take.parts[part - 1].front()], clips_[take.parts[part].front()]);
                }
            }
            result_.takes = std::move(joined);
            listen_and_place();
        }
        for (const Take& take : result_.takes) result_.surveys.push_back(std::move(listened_[take.parts].survey));
        return std::move(result_);
    }

private:
    void listen_and_place() {
        listen_to_new_takes();
        std::vector<audio::Placement> placements = synchronise_takes();
        result_.maps.clear();
        for (std::size_t i = 0; i < placements.size(); ++i) {
            hand_to_clips(result_.takes[i], placements[i]);
            result_.maps.push_back(std::move(placements[i].map));
        }
    }

    void listen_to_new_takes() {
        std::vector<std::pair<const Take*, Listened*>> jobs;
        double total_s = 0;
        for (const Take& take : result_.takes) {
            const auto [entry, is_new] = listened_.try_emplace(take.parts);
            if (!is_new) continue;
            jobs.emplace_back(&take, &entry->second);
            for (const std::size_t clip : take.lane(0))
                total_s += clips_[clip].media.sound ? clips_[clip].duration_s : 0;
        }
        core::Progress progress("Reading", total_s);
        tbb::parallel_for_each(jobs, [&](const auto& job) { *job.second = listen(*job.first, progress); });
    }

    Listened listen(const Take& take, core::Progress& progress) {
        const Clip& first = clips_[take.first_clip()];
        if (!first.media.sound) {
            const double start_s = first.media.video ? first.media.video->start_s : 0;
            return {.part_starts_s = {0, first.duration_s}, .stamps = {{{0, start_s}}}};
        }
        const int rate = first.media.sound->sample_rate;
        std::deque<LaneReader> lanes;
        media::SideBySide channels;
        for (std::size_t lane = 0; lane < take.lanes(); ++lane) {
            LaneReader* reader = &lanes.emplace_back(clips_, take.lane(lane));
            channels.add(sound_of(clips_[take.parts.front()[lane]]).channels,
                         [reader](std::span<float> interleaved) { return reader->read(interleaved); });
        }
        Listened heard{.survey = ChannelSurvey(channels.channels()), .part_starts_s = {0}};
        const audio::SampleSource source = [&](std::span<float> interleaved) {
            const std::size_t frames = channels.read(interleaved);
            const std::span<const float> samples = interleaved.first(frames * channels.channels());
            heard.survey.add(samples);
            heard.all_zero = heard.all_zero && std::ranges::all_of(samples, [](float sample) { return sample == 0; });
            progress.advance(static_cast<double>(frames) / rate);
            return frames;
        };
        heard.track = std::make_unique<audio::AnalysisTrack>(scratch_, rate, channels.channels(), source);

        std::int64_t frames = 0;
        for (std::size_t part = 0; part < take.parts.size(); ++part) {
            const LaneReader::Part& read = lanes.front().finished_parts().at(part);
            frames += read.frames;
            heard.part_starts_s.push_back(static_cast<double>(frames) / rate);
            heard.stamps.push_back(read.stamps);
            for (std::size_t lane = 0; lane < take.lanes(); ++lane) {
                Clip& clip = clips_[take.parts[part][lane]];
                clip.duration_s = static_cast<double>(read.frames) / rate;
                clip.warnings = clip.media.warnings;
                std::ranges::copy(lanes[lane].finished_parts().at(part).warnings, std::back_inserter(clip.warnings));
            }
        }
        return heard;
    }

    /// Where a clip starts within its take.
    double start_in_take_s(const Take& take, std::size_t clip) {
        const auto holds = [clip](const auto& part) { return std::ranges::count(part, clip) > 0; };
        return listened_[take.parts].part_starts_s[std::ranges::find_if(take.parts, holds) - take.parts.begin()];
    }

    std::optional<audio::Placement> wished_placement(const Take& take) {
        for (const auto& [clip, start_s] : wishes_.starts_s) {
            if (!take.holds(clip)) continue;
            for (const auto& part : take.parts) {
                for (const std::size_t member : part) clips_[member].placed_by = PlacedBy::offset;
            }
            const double duration_s = listened_[take.parts].part_starts_s.back();
            return audio::Placement{.status = audio::SyncStatus::locked,
                                    .map = audio::TimeMap::shifted(start_s - start_in_take_s(take, clip), duration_s)};
        }
        return std::nullopt;
    }

    /// A placement for each take, with its indices and times turned from the estimator's inputs to clips.
    std::vector<audio::Placement> synchronise_takes() {
        const std::vector<Take>& takes = result_.takes;
        const auto devices = likely_devices(takes, clips_);
        const auto hints_s = start_hints_s(takes, clips_);
        std::vector<audio::Placement> placements(takes.size(), {.why = audio::Unmatched::silent});
        std::vector<audio::SyncInput> inputs;
        std::vector<std::size_t> input_takes;
        std::optional<std::size_t> reference;
        for (std::size_t i = 0; i < takes.size(); ++i) {
            if (auto wished = wished_placement(takes[i])) {
                placements[i] = std::move(*wished);
            } else if (const auto& track = listened_[takes[i].parts].track) {
                if (wishes_.reference && takes[i].holds(*wishes_.reference)) reference = inputs.size();
                inputs.push_back({track.get(), devices[i], hints_s[i]});
                input_takes.push_back(i);
            }
        }
        if (inputs.empty() || (wishes_.reference && !reference)) {
            throw core::BadInput("--offset: the reference, and every file recorded with it, starts at 0");
        }

        std::vector<audio::Placement> found = audio::synchronise(inputs, reference);
        const auto chosen = std::ranges::find(found, audio::SyncStatus::reference, &audio::Placement::status);
        if (chosen == found.end()) throw core::BadInput("none of the recordings holds any sound");
        const Take& reference_take = takes[input_takes[chosen - found.begin()]];
        result_.reference_clip = wishes_.reference.value_or(reference_take.first_clip());
        if (listened_[reference_take.parts].all_zero) {
            throw core::BadInput(printable(clips_[result_.reference_clip].input.native()) +
                                 ": it is silent, and the reference must have sound");
        }
        const double zero_s = chosen->map.reference_s(start_in_take_s(reference_take, result_.reference_clip));
        for (std::size_t i = 0; i < found.size(); ++i) {
            for (std::size_t& match : found[i].matches) match = takes[input_takes[match]].first_clip();
            for (auto& candidate : found[i].candidates)
                candidate.input = takes[input_takes[candidate.input]].first_clip();
            for (audio::Segment& segment : found[i].map.segments) {
                for (audio::Anchor& anchor : segment.anchors) anchor.reference_s -= zero_s;
            }
            placements[input_takes[i]] = std::move(found[i]);
        }
        return placements;
    }

    void hand_to_clips(const Take& take, const audio::Placement& whole) {
        const Listened& heard = listened_[take.parts];
        for (std::size_t part = 0; part < take.parts.size(); ++part) {
            const double from_s = heard.part_starts_s[part];
            const double to_s = heard.part_starts_s[part + 1];
            audio::Placement placement = whole;
            if (whole.status != audio::SyncStatus::unmatched && take.parts.size() > 1) {
                placement.map = part_of_map(whole.map, from_s, to_s);
            }
            std::erase_if(placement.confidence_over_time,
                          [&](const auto& point) { return point.source_s < from_s || point.source_s > to_s; });
            for (audio::ConfidencePoint& point : placement.confidence_over_time) point.source_s -= from_s;
            for (audio::Candidate& candidate : placement.candidates) candidate.start_s += from_s;

            for (std::size_t lane = 0; lane < take.lanes(); ++lane) {
                const std::size_t index = take.parts[part][lane];
                Clip& clip = clips_[index];
                clip.placement = placement;
                if (whole.status == audio::SyncStatus::reference && index != result_.reference_clip) {
                    clip.placement.status = audio::SyncStatus::locked;
                }
                if (part > 0) clip.continues = take.parts[part - 1][lane];
                // A clip that failed alone may since have matched by its own sound, through a joined take.
                const bool may_continue = take.parts.size() > 1 && index != result_.reference_clip;
                if (clip.placed_by == PlacedBy::continuation && !may_continue) clip.placed_by = PlacedBy::sound;
                clip.picture_map = clip.placed() && clip.media.video
                                       ? picture_map(placement.map, heard.stamps[part], *clip.media.video)
                                       : audio::TimeMap{};
            }
        }
    }

    std::vector<Clip>& clips_;
    const PlacementWishes& wishes_;
    core::ScratchFile scratch_;
    std::map<std::vector<std::vector<std::size_t>>, Listened> listened_;  ///< By the take's parts.
    PlacedTakes result_;
};

}  // namespace

PlacedTakes place_clips(std::vector<Clip>& clips, const PlacementWishes& wishes,
                        const std::filesystem::path& scratch_folder) {
    return Placer(clips, wishes, scratch_folder).run();
}

}  // namespace fieldloom::clients::room
