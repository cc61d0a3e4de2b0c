#pragma once

#include "fieldloom/evidence/frame.hpp"
#include "fieldloom/fusion/figure.hpp"
#include "fieldloom/fusion/finding.hpp"

namespace fieldloom::fusion {

/// States a field as evidence: a claim for each finding, under the finding's id, with the observations behind it. Their
/// purpose is calibration, so that no program shows them, and their resources are valid only as long as the finding.
class FieldView {
public:
    struct Label {
        std::string_view id;
        std::string_view text;
        glm::vec3 anchor{0};
    };

    void show(Field field);
    const Field& field() const { return field_; }

    /// Keys and payloads last until the next show().
    void state(evidence::Frame& frame) const;
    /// Of the findings that hold at that time.
    std::vector<Label> labels(double time_s) const;

private:
    void state_volume(evidence::Frame& frame) const;

    Field field_;
    std::vector<Figure> figures_;  ///< One for each finding.
    std::vector<float> density_;
    std::uint64_t version_ = 0;
};

}  // namespace fieldloom::fusion
