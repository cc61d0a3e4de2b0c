#pragma once

#include <filesystem>

#include "fieldloom/core/value.hpp"

namespace fieldloom::clients::rig {

/// Takes a field.json or its folder. Throws core::BadInput.
core::Value read_field(const std::filesystem::path& path);

}  // namespace fieldloom::clients::rig
