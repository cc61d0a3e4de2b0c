#pragma once

#include <filesystem>

#include "fieldloom/render/test_rig.hpp"

namespace fieldloom::bench {

/// Each prints a table, writes what it drew to `pictures` unless that is empty, and says whether all targets were met.
bool measure_quality(render::TestRig& rig, const std::filesystem::path& pictures);
bool measure_speed(render::TestRig& rig, const std::filesystem::path& pictures);

}  // namespace fieldloom::bench
