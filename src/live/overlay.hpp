#pragma once

#include <deque>
#include <map>

#include "fieldloom/live/controls.hpp"
#include "fieldloom/live/window.hpp"

namespace fieldloom::live {

/// Text and panels over the window's picture. They are label claims, which are drawn after the tone map, texel for
/// pixel, and so stay crisp and never enter history.
class Overlay {
public:
    /// The window must outlive it.
    explicit Overlay(const Window& window) : window_(window) {}

    /// Adds debug claims to the frame, placed for the view's camera. What they name lasts until the next call.
    void state(const Input& input, const Controls& controls, const core::Documents& documents, std::string_view notices,
               const evidence::Camera& camera, evidence::Frame& frame);

    /// The same for a host without documents: `lines` stand under the notices, as many as fit.
    void state_lines(const Input& input, std::string_view lines, std::string_view notices,
                     const evidence::Camera& camera, evidence::Frame& frame);

private:
    struct Image {
        host::TextImage coverage;
        bool declared = false;
    };
    using Entry = std::pair<const std::string, Image>;

    void begin(const Input& input, const evidence::Camera& camera, evidence::Frame& frame);
    Entry& text(std::string_view line, float points, float most_width_px);
    Entry& rounded(glm::vec2 size_px, float radius_points, float opacity);
    void place(Entry& image, glm::vec2 corner, glm::vec3 color);

    void show_tag(std::string_view line, glm::vec2 corner, glm::vec3 color, glm::vec3 ground);
    void show_panel(const Panel& panel);
    int show_lines(std::string_view lines, int row, int end_row, glm::vec3 color, glm::vec3 ground);

    const Window& window_;
    std::map<std::string, Image> images_;
    std::deque<std::string> claim_ids_;
    std::size_t claims_ = 0;
    evidence::Frame* frame_ = nullptr;
    evidence::Camera camera_;
    glm::vec2 size_{1};
    float scale_ = 1;
};

}  // namespace fieldloom::live
