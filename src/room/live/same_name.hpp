#pragma once

#include <strings.h>

#include <string_view>

namespace fieldloom::room {

/// Sources name files, and some disks take no notice of letter case.
inline bool same_name(std::string_view left, std::string_view right) {
    return left.size() == right.size() && (left.empty() || strncasecmp(left.data(), right.data(), left.size()) == 0);
}

}  // namespace fieldloom::room
