#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

struct Discovery {
    std::vector<Clip> clips;  ///< Named and probed, in the order given; a folder's in natural order.
    std::vector<LeftOut> skipped;
};

/// Probes the given files and searches the given folders. A given file that is no recording throws BadInput;
/// in a folder it is skipped, as are sidecars, proxies, hidden files and earlier results. Writes nothing.
Discovery discover(std::span<const std::filesystem::path> inputs);

/// The clips that a user's word names: by path, by the end of a path with or without its extension,
/// or by a folder that holds them.
std::vector<std::size_t> find_clips(std::span<const Clip> clips, std::string_view word);

/// As find_clips, but throws BadInput, naming `option`, unless there is just one.
std::size_t find_clip(std::span<const Clip> clips, std::string_view word, std::string_view option);

}  // namespace fieldloom::clients::room
