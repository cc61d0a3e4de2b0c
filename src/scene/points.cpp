#include "fieldloom/scene/points.hpp"

#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <glm/gtc/color_space.hpp>

#include "fieldloom/assets/data/refusal.hpp"
#include "fieldloom/scene/axes.hpp"

namespace fieldloom::scene {
namespace {

using Columns = std::vector<assets::CsvColumn>;
using Values = std::vector<double>;

void name_by_count(const std::filesystem::path& file, Columns& columns) {
    const std::size_t count = columns.size();
    if (count == 5 || count > 8) {
        assets::refuse(file, fmt::format("its {} columns have no names; give them with 'columns'", count));
    }
    std::vector<const char*> names{"x", "y", "z", "radius", "r", "g", "b", "a"};
    if (count == 6) names.erase(names.begin() + 3);
    for (std::size_t column = 0; column < count; ++column) columns[column].name = names[column];
}

/// Null if there is none.
const Values* find_column(const std::filesystem::path& file, const Columns& columns,
                          std::initializer_list<std::string_view> names) {
    const Values* found = nullptr;
    for (const assets::CsvColumn& column : columns) {
        if (std::ranges::count(names, column.name) == 0) continue;
        if (found != nullptr) assets::refuse(file, fmt::format("it has two columns for '{}'", *names.begin()));
        if (!column.fault.empty()) throw core::BadInput(column.fault);
        found = &column.values;
    }
    return found;
}

/// Whole numbers that go above 1 are levels out of 255.
bool holds_bytes(std::initializer_list<const Values*> channels) {
    bool goes_above_one = false;
    for (const Values* channel : channels) {
        if (channel == nullptr) continue;
        if (std::ranges::any_of(*channel, [](double value) { return value > std::floor(value); })) return false;
        goes_above_one |= std::ranges::any_of(*channel, [](double value) { return value > 1; });
    }
    return goes_above_one;
}

}  // namespace

void BoundsFinder::add(glm::vec3 point) {
    if (!std::isfinite(point.x + point.y + point.z)) return;
    bounds_ = {glm::min(bounds_.low, point), glm::max(bounds_.high, point)};
}

evidence::Bounds BoundsFinder::result() const {
    if (bounds_.low.x > bounds_.high.x) return {};
    const glm::vec3 size = bounds_.high - bounds_.low;
    const float longest = std::max({size.x, size.y, size.z});
    // The second term keeps the thickness from being lost to rounding, far from the origin.
    const glm::vec3 least = glm::max(glm::vec3(longest > 0 ? longest / 1000 : 1), glm::abs(bounds_.low) / 1e6F);
    const glm::vec3 margin = glm::max(least - size, 0.0F) / 2.0F;
    return {bounds_.low - margin, bounds_.high + margin};
}

Contents as_splats(const std::filesystem::path& file, Columns columns) {
    if (columns[0].name.empty()) name_by_count(file, columns);
    const auto column = [&](std::initializer_list<std::string_view> names) {
        return find_column(file, columns, names);
    };
    const std::array place{column({"x"}), column({"y"}), column({"z"})};
    const std::array light{column({"r", "red"}), column({"g", "green"}), column({"b", "blue"})};
    const Values* alpha = column({"a", "alpha", "opacity"});
    const Values* radius = column({"radius"});
    if (place[0] == nullptr || place[1] == nullptr) {
        assets::refuse(file, "it has no columns named x and y; name them in its header or with 'columns'");
    }
    if (std::ranges::count(light, nullptr) % 3 != 0) assets::refuse(file, "it has only some of the columns r, g and b");
    const bool light_is_bytes = holds_bytes({light[0], light[1], light[2]});
    const float opaque = holds_bytes({alpha}) ? 255 : 1;

    std::vector<evidence::Splat> splats(place[0]->size());
    BoundsFinder finder;
    for (std::size_t row = 0; row < splats.size(); ++row) {
        const auto at = [&](const Values* values, float absent) {
            return values ? static_cast<float>((*values)[row]) : absent;
        };
        const glm::vec3 color(at(light[0], 1), at(light[1], 1), at(light[2], 1));
        splats[row] = {to_engine({at(place[0], 0), at(place[1], 0), at(place[2], 0)}),
                       at(radius, 0),
                       {light_is_bytes ? glm::convertSRGBToLinear(color / 255.0F) : color, at(alpha, 1) / opaque}};
        finder.add(splats[row].position);
    }
    const evidence::Bounds bounds = finder.result();
    if (radius == nullptr) {
        // About the spacing of points that lie on a surface.
        const float spacing =
            glm::distance(bounds.low, bounds.high) / std::sqrt(static_cast<float>(splats.size()) + 400);
        for (evidence::Splat& splat : splats) splat.radius = spacing / 2;
    }
    return {.format = evidence::Format::splat,
            .extent = {static_cast<std::uint32_t>(splats.size())},
            .bytes = bytes_of(splats),
            .bounds = bounds};
}

}  // namespace fieldloom::scene
