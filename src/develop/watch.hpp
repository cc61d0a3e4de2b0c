#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fieldloom/core/command.hpp"

namespace fieldloom::develop {

struct WatchOptions {
    std::filesystem::path project;
    std::filesystem::path state;  ///< If empty, a file in the watch's home.
    bool headless = false;
    bool reopen = false;
    std::vector<std::string> host_options;  ///< For `fieldloom run`.
};

/// Builds, runs and reloads a project until its window is closed or a signal asks it to stop.
core::ExitCode watch(const WatchOptions& options);

}  // namespace fieldloom::develop
