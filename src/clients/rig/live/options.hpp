#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/room/live/rig.hpp"

namespace fieldloom::clients::rig {

class Program;

/// The command line of `room RIG.toml`.
struct LiveOptions {
    room::Rig rig;                   ///< With --size and --fps applied.
    std::filesystem::path out;       ///< Empty if nothing is recorded.
    std::optional<std::string> bus;  ///< To publish on.
    std::optional<double> seconds;
    bool headless = false;
    bool video = true;
    bool vulkan = true;
    std::shared_ptr<void> thread_limit;
    std::optional<std::string> inspect;   ///< The id to print the claims of.
    std::filesystem::path stored_field;   ///< If given, that is inspected, and there is no rig.
    std::function<void(Program&)> watch;  ///< Gets each frame, on the picture thread.
};

/// Empty if it only had to print help. Throws core::BadInput for bad usage or a bad rig.
std::optional<LiveOptions> parse_live_options(int argc, char** argv);

}  // namespace fieldloom::clients::rig
