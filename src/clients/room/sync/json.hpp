#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "fieldloom/audio/time_map.hpp"

// Heavy: include it only where JSON is made.
namespace fieldloom::clients::room {

using Json = nlohmann::ordered_json;

/// JSON must be UTF-8, which a file's name need not be: stray bytes become U+FFFD.
inline std::string json_text(const Json& json) {
    return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

inline Json segments_json(const audio::TimeMap& map) {
    Json segments = Json::array();
    for (const audio::Segment& segment : map.segments) {
        Json& anchors = segments.emplace_back()["anchors"];
        for (const audio::Anchor& anchor : segment.anchors) anchors.push_back({anchor.source_s, anchor.reference_s});
    }
    return segments;
}

inline Json dropouts_json(const audio::TimeMap& map) {
    Json dropouts = Json::array();
    for (const audio::Dropout& dropout : map.dropouts()) {
        dropouts.push_back(
            {{"source_s", dropout.source_s}, {"reference_s", dropout.reference_s}, {"lost_s", dropout.lost_s}});
    }
    return dropouts;
}

}  // namespace fieldloom::clients::room
