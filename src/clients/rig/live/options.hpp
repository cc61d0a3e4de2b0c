#pragma once

#include <filesystem>
#include <optional>

#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/room/live/rig.hpp"

namespace fieldloom::clients::rig {

/// The command line of `room RIG.toml`.
struct LiveOptions {
    room::Rig rig;                   ///< With --size and --fps applied.
    std::filesystem::path out;       ///< Empty if nothing is recorded.
    std::optional<std::string> bus;  ///< To publish on.
    std::optional<double> seconds;
    bool headless = false;
    bool video = true;
    bool vulkan = true;
    std::optional<int> threads;
};

/// Empty if it only had to print help. Throws core::BadInput for bad usage or a bad rig.
std::optional<LiveOptions> parse_live_options(int argc, char** argv);

}  // namespace fieldloom::clients::rig
