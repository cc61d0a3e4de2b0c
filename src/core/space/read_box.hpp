#pragma once

#include "fieldloom/core/space/estimate.hpp"
#include "fieldloom/core/toml/table.hpp"

namespace fieldloom::core {

/// A room, given as any two opposite corners.
Box read_box(const TomlTable& table, std::string_view key);

}  // namespace fieldloom::core
