#pragma once

#include <glm/vec2.hpp>
#include <vector>

namespace fieldloom::live {

enum class Button { left, middle, right };

struct InputEvent {
    enum class Kind { move, leave, press, release, scroll, key };

    Kind kind = Kind::move;
    glm::vec2 amount{0};  ///< Of a move, the new position in pixels. Of a scroll, the steps right and up.
    Button button = Button::left;
    bool shift = false;
    bool alt = false;
    char key = 0;  ///< A lower-case letter, a digit, or escape.
};

/// What happened in the window since the last frame. Events are in order, so a slow frame loses no click.
struct Input {
    std::vector<InputEvent> events;
    glm::vec2 walk{0};  ///< From the keys held: right and back, each from -1 to 1.
    float climb = 0;    ///< Likewise, upwards.
    glm::vec2 size{1};  ///< Of the picture, in pixels.
    float scale = 1;    ///< Pixels to a point, by the display's setting.
};

constexpr char escape_key = 27;

}  // namespace fieldloom::live
