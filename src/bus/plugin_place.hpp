#pragma once

#include <filesystem>

namespace fieldloom::bus {

/// $XDG_CONFIG_HOME/obs-studio. It may not exist.
std::filesystem::path obs_config_folder();

/// Where OBS looks for the plugin, under such a folder.
std::filesystem::path plugin_under(const std::filesystem::path& config_folder);

}  // namespace fieldloom::bus
