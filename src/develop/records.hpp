#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>

namespace fieldloom::develop {

/// Where one watch keeps its build, slots, state, log and process record. Visible and headless runs share nothing.
std::filesystem::path watch_home(const std::filesystem::path& project, bool headless);

/// Notes the processes in a watch's home, each with its time of birth. They are stopped in this order.
void record_processes(const std::filesystem::path& home, std::span<const pid_t> processes);

/// Ends the recorded processes that are still those that were recorded. An empty `project` means every one.
void stop_watches(const std::filesystem::path& project, bool headless, bool visible);

}  // namespace fieldloom::develop
