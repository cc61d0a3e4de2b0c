#include "fieldloom/vision/survey.hpp"

#include "fieldloom/core/module.hpp"

namespace fieldloom::vision {

std::vector<Camera> survey_cameras(std::span<const SurveyedCamera> cameras, std::span<const BoardView> views) {
    void* entry = core::load_entry("survey", "fieldloom_survey", "calibrating cameras");
    std::vector<Camera> found;
    reinterpret_cast<decltype(&fieldloom_survey)>(entry)(cameras, views, found);
    return found;
}

}  // namespace fieldloom::vision
