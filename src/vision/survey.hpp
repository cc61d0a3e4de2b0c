#pragma once

#include <string>

#include "fieldloom/vision/board.hpp"

namespace fieldloom::vision {

struct SurveyedCamera {
    std::string name;
    glm::ivec2 size{0};
};

/// Each camera's lens, and where it stands in the axes of the board's last view. Throws core::BadInput, saying what to
/// do, if the views do not tell. Ceres is large, so the work is done in a module that this loads.
std::vector<Camera> survey_cameras(std::span<const SurveyedCamera> cameras, std::span<const BoardView> views);

}  // namespace fieldloom::vision

/// That module's entry point.
extern "C" [[gnu::visibility("default")]] void fieldloom_survey(
    std::span<const fieldloom::vision::SurveyedCamera> cameras, std::span<const fieldloom::vision::BoardView> views,
    std::vector<fieldloom::vision::Camera>& found);
