#pragma once

#include "fieldloom/assets/data/csv.hpp"
#include "fieldloom/scene/contents.hpp"

namespace fieldloom::scene {

class BoundsFinder {
public:
    /// A point that is not finite counts for nothing.
    void add(glm::vec3 point);
    /// It has some thickness along every axis, even if the points have none.
    evidence::Bounds result() const;

private:
    evidence::Bounds bounds_{glm::vec3(std::numeric_limits<float>::max()),
                             glm::vec3(std::numeric_limits<float>::lowest())};
};

/// A splat for each row, turned to the engine's axes. Columns without names are known by their number.
Contents as_splats(const std::filesystem::path& file, std::vector<assets::CsvColumn> columns);

}  // namespace fieldloom::scene
