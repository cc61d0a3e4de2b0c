#pragma once

#include <array>

#include "fieldloom/bus/layout.hpp"

namespace fieldloom::bus {

/// Stands in the plugin's file, where `doctor` reads it without loading the plugin.
struct PluginStamp {
    std::array<char, 28> mark{"Fieldloom's OBS plugin for:"};
    std::uint32_t bus_format = format;
    std::uint32_t obs_version = 0;  ///< As libobs packs it: major in the top byte, minor in the next.
};

}  // namespace fieldloom::bus
