#include "fieldloom/clients/rig/live/papers.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "fieldloom/bus/catalogue.hpp"
#include "fieldloom/clients/rig/field/field_watch.hpp"
#include "fieldloom/clients/rig/live/obs_output.hpp"
#include "fieldloom/clients/room/json.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/message_pack.hpp"

namespace fieldloom::clients::rig {
namespace {

using files::Json;
using room::Hold;
using room::SourceStatus;
using room::Status;
using room::Track;
using room::TrackKind;

constexpr double paper_interval_s = 1;
constexpr double paper_share = 0.01;  // Of a core, however long the night's papers grow.

/// Room time begins with the recording, and the timeline with the reference.
double timeline_start_s(const Run& run) {
    const audio::TimeMap map = run.rig.reference ? run.engine.map_of(*run.rig.reference) : audio::TimeMap();
    if (map.segments.empty()) return 0;
    const audio::Anchor& first = map.segments.front().anchors.front();
    return static_cast<double>(std::llround((first.source_s - first.reference_s) * run.rig.sample_rate)) /
           run.rig.sample_rate;
}

const char* placed_by(const SourceStatus& source) {
    if (source.hold == Hold::calls) return "calls";
    return source.locked_at_s || source.hold == Hold::reference ? "sound" : "timestamps";
}

Json track_json(const Run& run, std::size_t index, const SourceStatus& source, double start_s) {
    audio::TimeMap map = run.engine.map_of(index);
    for (audio::Segment& segment : map.segments) {
        for (audio::Anchor& anchor : segment.anchors) anchor.reference_s += start_s;
    }
    const bool is_placed = !map.segments.empty() || source.pictures > 0;
    Json track;
    track["input"] = source.name;
    track["status"] = !is_placed ? "unmatched" : index == run.rig.reference ? "reference" : "locked";
    track["confidence"] = source.confidence;
    track["drift_ppm"] = source.drift_ppm;
    track["stem"] = source.channels > 0 ? Json(source.name + ".wav") : Json();
    track["duration_s"] = map.segments.empty() ? 0 : map.segments.back().anchors.back().source_s;
    if (is_placed) {
        track["placed_by"] = placed_by(source);
        track["offset_s"] = map.segments.empty() ? start_s + source.offset_s : map.start_s();
        track["uncertainty_s"] = source.uncertainty_s;
        track["relayed"] = false;
        if (source.channels > 0) track["device"] = index;
        track["dropouts"] = map.segments.empty() ? Json::array() : files::dropouts_json(map);
    } else {
        track["reason"] = "no_sound";
        track["explanation"] = source.blocks > 0 ? "all that it sent was late or muted" : "it sent nothing";
        track["candidates"] = Json::array();
    }
    track["matches"] = source.partner.empty() ? Json::array() : Json::array({source.partner});
    track["warnings"] = Json::array();
    track["segments"] = files::segments_json(map);
    return track;
}

Json source_json(const SourceStatus& source, double start_s) {
    Json json;
    json["name"] = source.name;
    json["kind"] = name_of(source.kind);
    json["connected"] = source.connected;
    json["device"] = source.path;
    json["held_by"] = name_of(source.hold);
    json["locked_at_s"] = source.locked_at_s ? Json(start_s + *source.locked_at_s) : Json();
    json["confidence"] = source.confidence;
    json["uncertainty_s"] = source.uncertainty_s;
    json["drift_ppm"] = source.drift_ppm;
    json["offset_s"] = start_s + source.offset_s;
    json["latency_s"] = source.latency_s;
    if (source.sample_rate > 0) {
        Json& sound = json["sound"];
        sound["sample_rate"] = source.sample_rate;
        sound["channels"] = source.channels;
        sound["level_db"] = source.level_db;
        sound["blocks"] = source.blocks;
        sound["late_blocks"] = source.late_blocks;
        sound["repeated_blocks"] = source.repeated_blocks;
        sound["reordered_blocks"] = source.reordered_blocks;
        sound["dropped_blocks"] = source.dropped_blocks;
    }
    if (source.pictures > 0) {
        Json& video = json["video"];
        video["width"] = source.width;
        video["height"] = source.height;
        video["pictures"] = source.pictures;
        video["late_pictures"] = source.late_pictures;
    }
    json["gap_count"] = source.gap_count;
    json["gap_s"] = source.gap_s;
    Json& gaps = json["gaps"] = Json::array();
    for (const room::Gap& gap : source.gaps) {
        Json& entry = gaps.emplace_back();
        entry["start_s"] = start_s + gap.start_s;
        entry["seconds"] = gap.seconds;
        entry["cause"] = name_of(gap.cause);
    }
    return json;
}

/// The steps from the device to the outputs, as the engine set them up.
Json stem_json(const Run& run, const Track& track, const Status& status) {
    Json json;
    json["name"] = track.name;
    json["kind"] = std::array{"raw", "processed", "mix", "bed", "folded"}.at(static_cast<std::size_t>(track.kind));
    json["channels"] = track.channels;
    Json& path = json["path"] = Json::array();
    if (track.kind == TrackKind::raw || track.kind == TrackKind::stem) {
        const SourceStatus& source = status.sources[track.source];
        path.push_back(source.path);
        path.push_back("aligner, held by " + std::string(name_of(source.hold)));
    } else {
        std::string stems;
        for (const SourceStatus& source : status.sources) {
            const room::RigSource* named = run.rig.find(source.name);
            if (source.channels == 0 || (named != nullptr && !named->in_mix)) continue;
            stems += (stems.empty() ? " " : ", ") + source.name;
        }
        path.push_back("the stems of" + stems);
        path.push_back(track.kind == TrackKind::mix ? "mixed" : "placed in the bed");
        if (track.kind == TrackKind::folded) path.push_back("folded to stereo");
    }
    for (const std::string& step : track.steps) path.push_back(step);
    json["file"] = file_name_of(track).value_or("");
    json["pipewire"] = false;
    json["frames"] = run.recording.stems().frames();
    return json;
}

Json cuts_json(const PictureAccount& pictures, double start_s, double end_s) {
    constexpr std::array reasons{"talker", "crosstalk", "unseen", "variety", "gap", "key"};
    Json cuts = Json::array();
    for (const room::Cut& cut : pictures.cuts) {
        Json& entry = cuts.emplace_back();
        entry["start_s"] = start_s + cut.start_s;
        entry["end_s"] = &cut == &pictures.cuts.back() ? end_s : start_s + cut.end_s;
        entry["camera"] = cut.camera ? Json(pictures.cameras[*cut.camera]) : Json();
        entry["reason"] = reasons.at(static_cast<std::size_t>(cut.reason));
    }
    return cuts;
}

Json record_json(const std::optional<files::ProgramRecord>& record) {
    Json json;
    if (record) files::add_record(json, *record);
    return json;
}

Json program_json(const Run& run, const PictureAccount& pictures) {
    Json program = record_json(pictures.program);
    if (program.is_null()) return program;
    const Film& film = run.recording.films().front();
    program["width"] = run.rig.program.width;
    program["height"] = run.rig.program.height;
    program["fps"] = run.rig.program.fps;
    program["made_frames"] = program["frames"].get<std::int64_t>();
    program["frames"] = film.frames();
    program["held_frames"] = film.held_frames();
    return program;
}

std::string sync_json(const Run& run) {
    const Status status = run.engine.status();
    const double start_s = timeline_start_s(run);
    Json json;
    json["format"] = 1;
    json["live"] = true;
    json["sample_rate"] = run.rig.sample_rate;
    json["timeline_start_s"] = start_s;
    json["frames"] = run.recording.stems().frames();
    json["time_reference"] = run.time_reference;
    for (const char* list : {"tracks", "microphones", "unused_channels", "skipped"}) json[list] = Json::array();
    for (std::size_t index = 0; index < status.sources.size(); ++index) {
        const SourceStatus& source = status.sources[index];
        json["tracks"].push_back(track_json(run, index, source, start_s));
        const std::size_t named = index < run.rig.sources.size() ? run.rig.sources[index].channels.size() : 0;
        for (std::size_t channel = 1; source.channels > 0 && channel <= std::max<std::size_t>(named, 1); ++channel) {
            Json& microphone = json["microphones"].emplace_back();
            microphone["name"] = named > 1 ? source.name + " " + std::to_string(channel) : source.name;
            microphone["stem"] = source.name + ".wav";
            microphone["channel"] = channel;
        }
    }
    return files::json_text(json);
}

std::string receipt_json(const Run& run, const PictureAccount& pictures, bool has_ended) {
    const core::Value obs = run.obs != nullptr ? run.obs->receipt() : core::Value();
    const std::vector<Track> tracks = run.engine.tracks();
    const Status status = run.engine.status();
    const double start_s = timeline_start_s(run);
    const std::string failure = run.recording.failure();
    Json json;
    json["format"] = 1;
    json["version"] = FIELDLOOM_VERSION;
    json["state"] = !failure.empty() ? "failed" : has_ended ? "ended" : "running";
    if (!failure.empty()) json["failure"] = failure;
    json["rig"] = run.rig.path.string();
    json["calibration"] = run.calibration.empty() ? Json() : Json(run.calibration);
    json["timeline_start_s"] = start_s;
    json["timeline_end_s"] = start_s + status.room_time_s;
    json["mode"] = name_of(status.mode);
    json["calling"] = status.calling;
    json["delay_s"] = status.delay_s;
    json["worst_delay_s"] = status.worst_delay_s;
    json["audio_load"] = status.audio_load;
    json["unwritten_frames"] = run.recording.stems().lost_frames();
    for (const SourceStatus& source : status.sources) json["sources"].push_back(source_json(source, start_s));
    std::vector<std::string> files;
    for (const Track& track : tracks) {
        const std::optional<std::string> file = file_name_of(track);
        if (file) {
            json["stems"].push_back(stem_json(run, track, status));
            files.push_back(*file);
        }
        // A stem without a file is the raw track before it.
        if (track.kind != TrackKind::raw) json["stems"].back()["pipewire"] = run.rig.outputs.pipewire;
        for (const bus::Sound& sound : sounds_of(track)) {
            if (obs["sounds"].map().contains(key_of(sound))) json["stems"].back()["obs"].push_back(key_of(sound));
        }
    }
    json["cuts"] = cuts_json(pictures, start_s, start_s + status.room_time_s);
    json["program"] = program_json(run, pictures);
    json["window"] = record_json(pictures.window);
    json["obs"] = Json::parse(core::to_json(obs));
    for (const Film& film : run.recording.films()) files.push_back(film.file_name());
    json["outputs"] = Json::array();
    for (const std::string& file : files) {
        std::error_code missing;
        const std::uintmax_t bytes = std::filesystem::file_size(run.recording.folder() / file, missing);
        if (missing) continue;
        Json& output = json["outputs"].emplace_back();
        output["file"] = file;
        output["bytes"] = bytes;
    }
    return files::json_text(json);
}

}  // namespace

void Papers::note(PictureAccount pictures) {
    const std::scoped_lock lock(mutex_);
    pictures_ = std::move(pictures);
}

void Papers::write(bool has_ended) {
    std::unique_lock lock(mutex_);
    const PictureAccount pictures = pictures_;
    lock.unlock();
    const std::filesystem::path& folder = run_.recording.folder();
    core::replace_file(folder / "sync.json", sync_json(run_));
    core::replace_file(folder / "receipt.json", receipt_json(run_, pictures, has_ended));
    if (run_.field != nullptr) core::replace_file(folder / "field.json", core::to_json(run_.field->document()));
}

double Papers::keep(double host_s) {
    run_.recording.attempt([&] { write(false); });
    const double took_s = room::host_time_s() - host_s;
    return host_s + std::clamp(took_s / paper_share, paper_interval_s, 10 * paper_interval_s);
}

}  // namespace fieldloom::clients::rig
