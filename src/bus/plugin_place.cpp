#include "fieldloom/bus/plugin_place.hpp"

#include <cstdlib>

namespace fieldloom::bus {

std::filesystem::path obs_config_folder() {
    const char* config = std::getenv("XDG_CONFIG_HOME");
    if (config != nullptr && config[0] != '\0') return std::filesystem::path(config) / "obs-studio";
    const char* home = std::getenv("HOME");
    return std::filesystem::path(home != nullptr ? home : "") / ".config/obs-studio";
}

std::filesystem::path plugin_under(const std::filesystem::path& config_folder) {
    return config_folder / "plugins/fieldloom/bin/64bit/fieldloom.so";
}

}  // namespace fieldloom::bus
