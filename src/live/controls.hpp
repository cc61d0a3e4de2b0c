#pragma once

#include <functional>
#include <optional>

#include "fieldloom/live/input.hpp"
#include "fieldloom/live/orbit.hpp"
#include "fieldloom/live/panel.hpp"
#include "fieldloom/render/picker.hpp"
#include "fieldloom/sdk/client.hpp"

namespace fieldloom::live {

/// Turns input into changes of documents: the camera's, the settings, and those of the client's handles.
class Controls {
public:
    /// `pick` tells what the last frame showed at a pixel.
    explicit Controls(std::function<render::Pick(glm::ivec2)> pick) : pick_(std::move(pick)) {}

    /// Before the client's turn.
    void apply(const Input& input, double step_s, core::Documents& documents);
    /// Its text lasts until apply() is next called.
    sdk::Pointer pointer() const;
    /// After the client's turn: learns where the handles are, and places the open panel.
    void follow(const sdk::Turn& turn);

    const std::optional<Panel>& panel() const { return panel_; }
    glm::vec2 pointer_px() const { return pointer_; }

private:
    enum class Gesture { none, turn, pan, move_body, slide };

    struct Target {
        std::uint32_t field = 0;
        std::string document;
    };

    struct Drag {
        Gesture gesture = Gesture::none;
        Button button = Button::left;
        glm::vec2 start{0};
        bool is_click = false;  ///< So far it has hardly moved.
        std::string document;
        float depth = 0;  ///< Of the point by which a body is held.
        std::size_t slider = 0;
    };

    std::string document_of(const render::Pick& pick) const;
    void press(const InputEvent& event, core::Documents& documents);
    void move(glm::vec2 to, core::Documents& documents);
    void release(Button button, core::Documents& documents);
    void slide(core::Documents& documents) const;
    void move_body(glm::vec2 by, core::Documents& documents) const;

    std::function<render::Pick(glm::ivec2)> pick_;
    std::vector<Target> targets_;
    std::optional<Panel> panel_;
    glm::vec2 size_{1};
    float scale_ = 1;
    glm::vec2 pointer_{0};
    bool pointer_seen_ = false;
    bool pointer_inside_ = false;
    std::string pointed_;
    Drag drag_;
};

}  // namespace fieldloom::live
