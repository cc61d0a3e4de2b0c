#pragma once

#include <filesystem>
#include <map>

#include "fieldloom/fusion/field_view.hpp"
#include "fieldloom/host/frame_loop.hpp"
#include "fieldloom/host/text_image.hpp"
#include "fieldloom/live/input.hpp"
#include "fieldloom/live/orbit.hpp"
#include "fieldloom/render/picker.hpp"

namespace fieldloom::clients::rig {

/// The field view: its findings with their names over a grid, seen by a camera that circles them.
class FieldScene final : public host::Client {
public:
    void show(const std::shared_ptr<const fusion::Field>& field);
    void state(std::uint64_t frame_number, evidence::Frame& frame) override;
    evidence::Camera camera() const { return orbit_.camera(); }

    /// A drag turns the view and the wheel zooms. A click, or the key N, chooses a claim.
    void handle(const live::Input& input, render::Picker& picker, const render::View& view);
    /// What lies behind the chosen claim, a line each.
    std::string inspection() const;

private:
    void frame_all();
    void choose_next();

    std::shared_ptr<const fusion::Field> shown_;
    fusion::FieldView view_;
    std::optional<core::Box> box_;
    live::Orbit orbit_{.yaw_degrees = 20, .pitch_degrees = 32};
    bool is_steered_ = false;
    live::Grid grid_;
    std::map<std::string, host::TextImage> names_;  ///< By the key of their resource.
    std::string chosen_;
    glm::vec2 pointer_{0};
    bool is_dragging_ = false;
};

/// Needs Vulkan.
void write_field_picture(const std::shared_ptr<const fusion::Field>& field, const std::filesystem::path& png);

}  // namespace fieldloom::clients::rig
