#include "fieldloom/core/space/read_box.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fieldloom::core {

Box read_box(const TomlTable& table, std::string_view key) {
    const auto corners = table.rows(key, 3, 3, {-1e4, 1e4});
    if (corners.size() != 2)
        table.refuse(key, fmt::format("'{}' must be two opposite corners, [[x, y, z], [x, y, z]]", key));
    const glm::dvec3 first(corners[0][0], corners[0][1], corners[0][2]);
    Box box{first, first};
    box.include({corners[1][0], corners[1][1], corners[1][2]});
    const glm::dvec3 size = box.size();
    if (std::min({size.x, size.y, size.z}) < 0.1 || std::max({size.x, size.y, size.z}) > 100) {
        table.refuse(key, fmt::format("each side of '{}' must be from 0.1 to 100 m", key));
    }
    return box;
}

}  // namespace fieldloom::core
