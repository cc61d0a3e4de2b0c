#include "fieldloom/clients/room/edit.hpp"

#include <fmt/core.h>
#include <tbb/concurrent_vector.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "fieldloom/core/log.hpp"
#include "fieldloom/core/progress.hpp"
#include "fieldloom/media/video_survey.hpp"
#include "fieldloom/room/director.hpp"

namespace fieldloom::clients::room {
namespace {

using fieldloom::room::CameraFootage;
using fieldloom::room::Motion;
using fieldloom::room::Pairing;
using fieldloom::room::Round;
using fieldloom::room::Stretch;

/// A frame that stands this much too long is not seen, whereas a cut is.
constexpr double unnoticed_gap_s = 0.1;
constexpr double flash_s = 0.25;

/// The container time at which the clip's picture stops decoding. Empty if none of it decodes.
std::optional<double> usable_end_s(const Clip& clip) {
    constexpr double ragged_end_s = 0.5;
    const media::VideoInfo& video = clip.media.video.value();
    const std::optional<double> end_s = media::VideoSurvey(clip.input, video).find_end_s();
    if (!end_s) {
        core::log(core::Severity::warning,
                  fmt::format("{}: its picture ({}) does not decode and is left out", clip.name, video.codec));
    } else if (*end_s < video.start_s + video.duration_s - ragged_end_s) {
        core::log(core::Severity::warning,
                  fmt::format("{}: its picture decodes for only {:.1f} s of {:.1f} s, and is used that far", clip.name,
                              *end_s - video.start_s, video.duration_s));
    }
    return end_s;
}

std::vector<Stretch> find_recorded(const Shoot& shoot, const Camera& camera) {
    std::vector<Stretch> parts;
    for (const std::size_t index : camera.clips) {
        const std::optional<double> end_s = usable_end_s(shoot.clips[index]);
        for (const audio::Segment& segment : shoot.clips[index].picture_map.segments) {
            const audio::Anchor first = segment.anchors.front();
            if (!end_s || *end_s <= first.source_s) break;
            parts.push_back(
                {first.reference_s, segment.reference_s(std::min(*end_s, segment.anchors.back().source_s))});
        }
    }
    std::ranges::sort(parts, {}, &Stretch::start_s);
    std::vector<Stretch> joined;
    for (const Stretch part : parts) {
        if (joined.empty() || part.start_s > joined.back().end_s + unnoticed_gap_s) joined.push_back(part);
        joined.back().end_s = std::max(joined.back().end_s, part.end_s);
    }
    return joined;
}

void add_motion(const Shoot& shoot, const Camera& camera, std::span<const Stretch> stretches,
                std::vector<Motion>& motion) {
    constexpr std::size_t stretches_worth_a_decoder = 8;
    tbb::concurrent_vector<Motion> found;
    for (const std::size_t index : camera.clips) {
        const Clip& clip = shoot.clips[index];
        const audio::TimeMap& map = clip.picture_map;
        const auto watch = [&](const tbb::blocked_range<std::size_t>& range) {
            std::optional<media::VideoSurvey> survey;
            for (const Stretch stretch : stretches.subspan(range.begin(), range.size())) {
                const auto from_s = map.source_s(std::max(stretch.start_s, map.start_s()));
                const auto to_s = map.source_s(std::min(stretch.end_s, map.end_s()));
                if (!from_s || !to_s) continue;
                if (!survey) survey.emplace(clip.input, clip.media.video.value());
                for (const media::PictureChange change : survey->measure_changes(*from_s, *to_s)) {
                    found.push_back({map.reference_s(change.time_s), change.amount});
                }
            }
        };
        // Fixed shares give the same measurements on any number of cores.
        tbb::parallel_for(tbb::blocked_range<std::size_t>(0, stretches.size(), stretches_worth_a_decoder), watch,
                          tbb::simple_partitioner());
    }
    motion.insert(motion.end(), found.begin(), found.end());
    std::ranges::sort(motion, {}, &Motion::time_s);
}

std::vector<CameraFootage> watch_cameras(const Shoot& shoot, std::span<const audio::Speech> speech,
                                         std::span<const Framing> given) {
    std::vector<CameraFootage> footage(shoot.cameras.size());
    core::Progress progress("Watching the cameras", 2 * static_cast<double>(footage.size()));
    const auto watch = [&](Round round) {
        tbb::parallel_for(std::size_t{0}, footage.size(), [&](std::size_t index) {
            const Camera& camera = shoot.cameras[index];
            CameraFootage& seen = footage[index];
            if (round == Round::first) seen.recorded = find_recorded(shoot, camera);
            if (footage.size() > 1 && (given.empty() || !given[index].given)) {
                add_motion(shoot, camera, fieldloom::room::stretches_to_watch(speech, seen.recorded, round),
                           seen.motion);
            }
            progress.advance(1);
        });
    };
    watch(Round::first);
    if (!fieldloom::room::is_pairing_plain(speech, footage)) watch(Round::second);
    return footage;
}

/// Cameras that are started together begin an instant apart, and the first would get a whole shot for it.
/// An instant without a camera at either end of the program is no shot either.
void even_out_edges(std::span<CameraFootage> footage, Stretch whole) {
    std::vector<Stretch*> takes;
    for (CameraFootage& camera : footage) {
        for (Stretch& take : camera.recorded) takes.push_back(&take);
    }
    std::ranges::sort(takes, {}, &Stretch::start_s);
    double shared_start_s = whole.start_s;
    for (Stretch* take : takes) {
        if (take->start_s - shared_start_s >= unnoticed_gap_s) shared_start_s = take->start_s;
        take->start_s = shared_start_s;
        if (whole.end_s - take->end_s < unnoticed_gap_s) take->end_s = whole.end_s;
    }
}

Pairing pairing_of(std::span<const Framing> framings) {
    Pairing pairing;
    for (std::size_t camera = 0; camera < framings.size(); ++camera) {
        const Framing& framing = framings[camera];
        for (const std::size_t microphone : framing.microphones) {
            pairing.shots.push_back({microphone, camera, true});
        }
        if (framing.wide) pairing.wide = camera;
    }
    return pairing;
}

std::vector<Framing> framings_of(const Pairing& pairing, std::size_t cameras, std::span<const Framing> given) {
    std::vector<Framing> framings(cameras);
    for (const Pairing::Shot& shot : pairing.shots) framings[shot.camera].microphones.push_back(shot.microphone);
    if (pairing.wide) framings[*pairing.wide].wide = true;
    for (std::size_t camera = 0; camera < given.size(); ++camera) framings[camera].given = given[camera].given;
    return framings;
}

/// That of the longest clip of the camera that is longest on air. H.264's 4:2:0 needs even sizes.
ProgramFormat main_format(const Shoot& shoot, std::span<const Cut> cuts) {
    std::vector<double> on_air_s(shoot.cameras.size());
    for (const Cut& cut : cuts) {
        if (cut.camera) on_air_s[*cut.camera] += cut.span.duration_s();
    }
    const auto video_of = [&](std::size_t clip) { return shoot.clips[clip].media.video.value(); };
    const Camera& main = shoot.cameras[std::ranges::max_element(on_air_s) - on_air_s.begin()];
    const media::VideoInfo video =
        video_of(std::ranges::max(main.clips, {}, [&](std::size_t clip) { return video_of(clip).duration_s; }));
    return {std::max(2, video.display_width() & ~1), std::max(2, video.display_height() & ~1), video.rate};
}

}  // namespace

Edit make_edit(const Shoot& shoot, std::span<const audio::Speech> speech, std::span<const Framing> given) {
    if (shoot.cameras.empty()) return {};
    const Stretch whole{shoot.timeline.start_s, shoot.timeline.end_s()};
    std::vector<CameraFootage> footage = watch_cameras(shoot, speech, given);
    even_out_edges(footage, whole);
    const Pairing pairing = fieldloom::room::pair_cameras(speech, footage, pairing_of(given));
    Edit edit{.framings = framings_of(pairing, footage.size(), given)};
    for (const fieldloom::room::Cut& cut : fieldloom::room::direct(speech, footage, pairing, whole)) {
        // Cameras that are stopped together end a few frames apart, and those frames would flash.
        if (cut.end_s - cut.start_s < flash_s && cut.camera && !edit.cuts.empty() && edit.cuts.back().camera) {
            edit.cuts.back().span.end_s = cut.end_s;
        } else {
            edit.cuts.push_back({{cut.start_s, cut.end_s}, cut.camera});
        }
    }
    edit.format = main_format(shoot, edit.cuts);
    return edit;
}

}  // namespace fieldloom::clients::room
