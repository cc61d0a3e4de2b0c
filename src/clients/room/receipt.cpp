#include "fieldloom/clients/room/receipt.hpp"

#include "fieldloom/clients/room/json.hpp"
#include "fieldloom/clients/room/sync/explain.hpp"

namespace fieldloom::clients::room {
namespace {

Json input_json(const Clip& clip) {
    Json input;
    input["input"] = clip.input.string();
    input["bytes"] = file_size(clip.input);
    input["status"] = status_word(clip);
    input["duration_s"] = clip.duration_s;
    if (clip.placed()) {
        input["offset_s"] = clip.placement.map.start_s();
        input["drift_ppm"] = clip.placement.map.drift_ppm();
        input["confidence"] = clip.placement.confidence;
    }
    if (const auto& sound = clip.media.sound) {
        input["sound"] = {{"codec", sound->codec}, {"sample_rate", sound->sample_rate}, {"channels", sound->channels}};
    }
    if (const auto& video = clip.media.video) {
        input["video"] = {{"codec", video->codec},
                          {"width", video->display_width()},
                          {"height", video->display_height()},
                          {"fps", video->rate.hz()}};
        if (video->timecode) input["video"]["timecode"] = video->timecode->text();
    }
    return input;
}

Json mix_json(const Shoot& shoot, const MixRecord& record) {
    Json mix;
    mix["loudness_lufs"] = record.loudness_lufs;
    mix["true_peak_dbtp"] = record.true_peak_dbtp;
    for (std::size_t i = 0; i < shoot.microphones.size(); ++i) {
        mix["microphones"].push_back({{"name", shoot.microphones[i].name},
                                      {"open_s", record.microphones[i].open_s},
                                      {"inverted", record.microphones[i].inverted}});
    }
    return mix;
}

Json cameras_json(const Shoot& shoot, const Edit& edit) {
    Json cameras = Json::array();
    for (std::size_t i = 0; i < shoot.cameras.size(); ++i) {
        Json& camera = cameras.emplace_back();
        camera["name"] = shoot.cameras[i].name;
        for (const std::size_t clip : shoot.cameras[i].clips)
            camera["inputs"].push_back(shoot.clips[clip].input.string());
        camera["shows"] = Json::array();
        for (const std::size_t shown : edit.framings[i].microphones)
            camera["shows"].push_back(shoot.microphones[shown].name);
        camera["wide"] = edit.framings[i].wide;
        camera["given"] = edit.framings[i].given;
    }
    return cameras;
}

Json cuts_json(const Shoot& shoot, const Edit& edit) {
    Json cuts = Json::array();
    for (const Cut& cut : edit.cuts) {
        cuts.push_back({{"start_s", cut.span.start_s},
                        {"end_s", cut.span.end_s},
                        {"camera", cut.camera ? Json(shoot.cameras[*cut.camera].name) : Json()}});
    }
    return cuts;
}

Json program_json(const Receipt& receipt, const ProgramRecord& record) {
    Json program;
    program["start_s"] = receipt.range.start_s;
    program["end_s"] = receipt.range.end_s;
    program["width"] = receipt.edit.format.width;
    program["height"] = receipt.edit.format.height;
    program["fps"] = receipt.edit.format.rate.hz();
    add_record(program, record);
    return program;
}

}  // namespace

std::string receipt_json(const Shoot& shoot, const Receipt& receipt) {
    Json json;
    json["format"] = 1;
    json["version"] = FIELDLOOM_VERSION;
    json["timeline_start_s"] = shoot.timeline.start_s;
    json["timeline_end_s"] = shoot.timeline.end_s();
    for (const Clip& clip : shoot.clips) json["inputs"].push_back(input_json(clip));
    json["mix"] = mix_json(shoot, receipt.mix);
    json["cameras"] = cameras_json(shoot, receipt.edit);
    json["cuts"] = cuts_json(shoot, receipt.edit);
    json["program"] = receipt.program ? program_json(receipt, *receipt.program) : Json();
    json["obs"] = receipt.playback ? Json::parse(receipt.playback->obs) : Json();
    if (const auto& playback = receipt.playback) {
        json["playback"] = {{"played_s", playback->played_s}, {"late_frames", playback->late_frames}};
        if (playback->program) add_record(json["playback"], *playback->program);
    }
    for (const std::filesystem::path& output : receipt.outputs) {
        json["outputs"].push_back({{"file", output.filename().string()}, {"bytes", file_size(output)}});
    }
    for (const auto& [stage, seconds] : receipt.stages_s) json["wall_s"][stage] = seconds;
    return json_text(json);
}

}  // namespace fieldloom::clients::room
