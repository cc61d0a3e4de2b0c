#pragma once

#include <string>
#include <string_view>

#include "fieldloom/core/value.hpp"

namespace fieldloom::core {

std::string to_message_pack(const Value& value);

/// Throws BadInput unless the bytes are exactly one value, with UTF-8 text and at most 32 levels.
Value from_message_pack(std::string_view bytes);

/// Indented, for people and for `jq`.
std::string to_json(const Value& value);

}  // namespace fieldloom::core
