#pragma once

#include <optional>
#include <vector>

#include "fieldloom/audio/locate/locator.hpp"

namespace fieldloom::audio {

/// The sources of a whole recording, numbered from 1 in the order in which they were first heard.
struct Census {
    std::vector<Sighting> sightings;  ///< In order of time.
    std::vector<Sighting> sources;    ///< Each one's mean place, at the time when it was first heard.
};

/// With hindsight, keeps what was heard of the sources that ended up sure. A `count` keeps the strongest so many
/// instead, sure or not, and takes any other that is sure for one of those who has moved.
Census take_census(const std::vector<Sighting>& sightings, std::optional<std::size_t> count);

}  // namespace fieldloom::audio
