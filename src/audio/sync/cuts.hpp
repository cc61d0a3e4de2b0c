#pragma once

#include "fieldloom/audio/sync/linking.hpp"

namespace fieldloom::audio {

/// A place where a recording must be cut to stay on the timeline.
struct Cut {
    double source_s = 0;
    double lost_s = 0;  ///< Negative where the device inserted time, which then ends at `source_s`.
};

/// Who is to blame for each jump in each link's lag.
struct Blame {
    std::vector<std::vector<Cut>> cuts;  ///< By input, in time order.
    std::vector<bool> relayed;           ///< By input: it is a call, whose delay jumps.
    /// By link and step: no cut explains it, so it only changes the paths' constants.
    std::vector<std::vector<bool>> free_steps;
    /// By link: it runs through a call, and says nothing of where either input's segments lie.
    std::vector<bool> loose;
};

/// A jump says only that one of two devices lost time or the other gained it. This decides which, from a third
/// device that saw no jump, from inserted silence, and from the to and fro of a call. `reference` is never cut
/// to follow a call.
Blame blame_steps(std::span<const SyncInput> inputs, std::span<const Link> links, std::optional<std::size_t> reference);

}  // namespace fieldloom::audio
