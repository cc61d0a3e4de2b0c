#pragma once

#include <glm/vec2.hpp>
#include <glm/vector_relational.hpp>

#include "fieldloom/core/documents.hpp"

namespace fieldloom::live {

/// In pixels, right and down.
struct Box {
    glm::vec2 corner{0};
    glm::vec2 size{0};

    bool contains(glm::vec2 point) const {
        return glm::all(glm::greaterThanEqual(point, corner)) && glm::all(glm::lessThan(point, corner + size));
    }
};

struct Slider {
    core::Field field;
    double value = 0;
    Box row;  ///< Holds the name and the value, and under them the track, which is as wide.

    float share() const { return static_cast<float>((value - field.lowest) / (field.highest - field.lowest)); }
    core::Value value_at(float pointer_x) const;
};

/// Where the parts of a document's panel are.
struct Panel {
    std::string document;
    std::string title;
    Box frame;
    std::vector<Slider> sliders;
};

/// The document's `label`, or else its key.
std::string label_of(const core::Documents& documents, std::string_view key);

/// Lays the panel out from `corner`, or as near as keeps it inside the picture.
Panel lay_out_panel(const core::Documents& documents, std::string_view key, glm::vec2 corner, glm::vec2 picture,
                    float scale);

}  // namespace fieldloom::live
