#include "fieldloom/live/panel.hpp"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

namespace fieldloom::live {
namespace {

using Kind = core::Value::Kind;

// In points.
constexpr float panel_width = 200;
constexpr float padding = 14;
constexpr float title_height = 40;
constexpr float row_height = 36;

bool has_slider(const core::Field& field) {
    const bool is_number = field.initial.kind() == Kind::number || field.initial.kind() == Kind::integer;
    return is_number && std::isfinite(field.highest - field.lowest) && field.highest > field.lowest;
}

}  // namespace

core::Value Slider::value_at(float pointer_x) const {
    const double wanted = std::lerp(field.lowest, field.highest, (pointer_x - row.corner.x) / row.size.x);
    if (field.initial.kind() == Kind::number) return std::clamp(wanted, field.lowest, field.highest);
    return std::llround(std::clamp(wanted, std::ceil(field.lowest), std::floor(field.highest)));
}

std::string label_of(const core::Documents& documents, std::string_view key) {
    const std::string_view label = documents[key]["label"].text();
    return std::string(label.empty() ? key : label);
}

Panel lay_out_panel(const core::Documents& documents, std::string_view key, glm::vec2 corner, glm::vec2 picture,
                    float scale) {
    const std::vector<core::Field>& fields = documents.schema_of(key)->fields;
    const auto rows = static_cast<float>(std::ranges::count_if(fields, has_slider));
    const glm::vec2 size = scale * glm::vec2(panel_width, title_height + rows * row_height + padding / 2);
    corner = glm::round(glm::max(glm::min(corner, picture - size - scale * padding), scale * padding));

    Panel panel{std::string(key), label_of(documents, key), {corner, size}};
    Box row{corner + scale * glm::vec2(padding, title_height),
            scale * glm::vec2(panel_width - 2 * padding, row_height)};
    for (const core::Field& field : fields) {
        if (!has_slider(field)) continue;
        panel.sliders.push_back({field, documents[key][field.name].number(), row});
        row.corner.y += row.size.y;
    }
    return panel;
}

}  // namespace fieldloom::live
