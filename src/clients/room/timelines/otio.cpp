#include <cmath>

#include "fieldloom/clients/room/sync/json.hpp"
#include "fieldloom/clients/room/timelines/sequence.hpp"

namespace fieldloom::clients::room {
namespace {

Json object(const char* schema) {
    Json json;
    json["OTIO_SCHEMA"] = schema;
    return json;
}

Json rational_time(double frames, media::FrameRate rate) {
    Json time = object("RationalTime.1");
    time["rate"] = rate.hz();
    time["value"] = frames;
    return time;
}

Json time_range(double start, double frames, media::FrameRate rate) {
    Json range = object("TimeRange.1");
    range["duration"] = rational_time(frames, rate);
    range["start_time"] = rational_time(start, rate);
    return range;
}

Json named(const char* schema, const std::string& name) {
    Json json = object(schema);
    json["metadata"] = Json::object();
    json["name"] = name;
    return json;
}

Json item_json(const char* schema, const std::string& name, Json source_range = {}, bool enabled = true) {
    Json item = named(schema, name);
    item["source_range"] = std::move(source_range);
    item["effects"] = Json::array();
    item["markers"] = Json::array();
    item["enabled"] = enabled;
    return item;
}

Json clip_json(const Sequence& sequence, const Sequence::Item& item) {
    const Sequence::File& file = sequence.files[item.file];
    const media::FrameRate rate = sequence.start.rate;
    const std::string name = file.path.filename().string();
    const auto first_frame = static_cast<double>(file.start.frame);
    Json reference = named("ExternalReference.1", name);
    reference["available_range"] =
        time_range(first_frame, std::round(file.duration_s * file.start.rate.hz()), file.start.rate);
    reference["target_url"] = file_url(file.path);

    // Source times count from the file's timecode, not from zero.
    const double start = first_frame * (rate.hz() / file.start.rate.hz()) + static_cast<double>(item.in);
    Json clip = item_json("Clip.2", name, time_range(start, static_cast<double>(item.frames), rate), item.enabled);
    if (item.link) clip["metadata"]["Resolve_OTIO"]["Link Group ID"] = *item.link;
    clip["media_references"]["DEFAULT_MEDIA"] = std::move(reference);
    clip["active_media_reference_key"] = "DEFAULT_MEDIA";
    return clip;
}

Json track_json(const Sequence& sequence, const Sequence::Track& track, const char* kind) {
    Json json = item_json("Track.1", track.name, {}, !track.muted);
    json["kind"] = kind;
    Json& children = json["children"] = Json::array();
    std::int64_t end = 0;
    for (const Sequence::Item& item : track.items) {
        if (item.start > end) {
            children.push_back(
                item_json("Gap.1", "", time_range(0, static_cast<double>(item.start - end), sequence.start.rate)));
        }
        children.push_back(clip_json(sequence, item));
        end = item.start + item.frames;
    }
    return json;
}

}  // namespace

std::string otio_text(const Sequence& sequence) {
    Json timeline = named("Timeline.1", sequence.name);
    timeline["metadata"]["fieldloom"] = {{"format", 1}, {"width", sequence.width}, {"height", sequence.height}};
    timeline["global_start_time"] = rational_time(static_cast<double>(sequence.start.frame), sequence.start.rate);
    Json& tracks = (timeline["tracks"] = item_json("Stack.1", "tracks"))["children"];
    for (const Sequence::Track& track : sequence.video) tracks.push_back(track_json(sequence, track, "Video"));
    for (const Sequence::Track& track : sequence.audio) tracks.push_back(track_json(sequence, track, "Audio"));
    return json_text(timeline);
}

}  // namespace fieldloom::clients::room
