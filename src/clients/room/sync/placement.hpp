#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "fieldloom/clients/room/sync/shoot.hpp"
#include "fieldloom/clients/room/sync/sources/channel_survey.hpp"
#include "fieldloom/clients/room/sync/sources/takes.hpp"

namespace fieldloom::clients::room {

/// What the user said about where clips go. Keys are clips.
struct PlacementWishes {
    std::optional<std::size_t> reference;
    std::map<std::size_t, double> starts_s;
};

/// The shoot's takes, each with what is kept of it.
struct PlacedTakes {
    std::vector<Take> takes;
    std::vector<audio::TimeMap> maps;  ///< Of the parts read as one recording. Empty where unmatched.
    std::vector<ChannelSurvey> surveys;
    std::size_t reference_clip = 0;
};

/// Decodes every clip, synchronises the takes, and fills in each clip's length, placement and picture map.
/// Keeps its working data in `scratch_folder`. Some clip must have sound and no wished start.
PlacedTakes place_clips(std::vector<Clip>& clips, const PlacementWishes& wishes,
                        const std::filesystem::path& scratch_folder);

}  // namespace fieldloom::clients::room
