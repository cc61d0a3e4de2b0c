#include "fieldloom/clients/room/sync/sync_json.hpp"

#include "fieldloom/clients/room/sync/explain.hpp"
#include "fieldloom/clients/room/sync/json.hpp"

namespace fieldloom::clients::room {
namespace {

void add_placed(Json& track, const Shoot& shoot, const Clip& clip) {
    constexpr std::array ways{"sound", "continuation", "offset"};
    track["placed_by"] = ways[static_cast<std::size_t>(clip.placed_by)];
    track["offset_s"] = clip.placement.map.start_s();
    track["uncertainty_s"] = clip.placement.uncertainty_s;
    track["relayed"] = clip.placement.relayed;
    if (clip.stem) track["device"] = shoot.stems[*clip.stem].device;
    if (clip.continues) track["continues"] = shoot.clips[*clip.continues].input.string();
    track["dropouts"] = dropouts_json(clip.placement.map);
    if (clip.media.video) track["picture_segments"] = segments_json(clip.picture_map);
}

void add_unmatched(Json& track, const Shoot& shoot, const Clip& clip) {
    track["reason"] = reason_word(clip);
    track["explanation"] = why_unmatched(shoot, clip);
    Json& candidates = track["candidates"] = Json::array();
    for (const audio::Candidate& candidate : clip.placement.candidates) {
        candidates.push_back({{"input", shoot.clips[candidate.input].input.string()}, {"start_s", candidate.start_s}});
    }
}

Json track_json(const Shoot& shoot, const Clip& clip) {
    Json track;
    track["input"] = clip.input.string();
    track["status"] = status_word(clip);
    track["confidence"] = clip.placement.confidence;
    track["drift_ppm"] = clip.placement.map.drift_ppm();
    track["stem"] = clip.stem ? Json(shoot.stems[*clip.stem].path.filename().string()) : Json();
    track["duration_s"] = clip.duration_s;
    (clip.placed() ? add_placed : add_unmatched)(track, shoot, clip);
    Json& matches = track["matches"] = Json::array();
    for (const std::size_t other : clip.placement.matches) matches.push_back(shoot.clips[other].input.string());
    track["warnings"] = clip.warnings;
    track["segments"] = segments_json(clip.placement.map);
    return track;
}

Json left_out_json(const std::vector<LeftOut>& items) {
    Json list = Json::array();
    for (const LeftOut& item : items) list.push_back({{"name", item.name}, {"reason", item.reason}});
    return list;
}

}  // namespace

std::string sync_json(const Shoot& shoot) {
    Json report;
    report["format"] = 1;
    report["sample_rate"] = shoot.timeline.sample_rate;
    report["timeline_start_s"] = shoot.timeline.start_s;
    report["frames"] = shoot.timeline.frames;
    report["time_reference"] = shoot.timeline.time_reference;
    for (const Clip& clip : shoot.clips) report["tracks"].push_back(track_json(shoot, clip));
    for (const Microphone& microphone : shoot.microphones) {
        report["microphones"].push_back({{"name", microphone.name},
                                         {"stem", shoot.stems[microphone.stem].path.filename().string()},
                                         {"channel", microphone.channel + 1}});
    }
    report["unused_channels"] = left_out_json(shoot.unused_channels);
    report["skipped"] = left_out_json(shoot.skipped_files);
    return json_text(report);
}

}  // namespace fieldloom::clients::room
