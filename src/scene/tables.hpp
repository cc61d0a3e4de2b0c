#pragma once

#include "fieldloom/core/toml/table.hpp"
#include "fieldloom/scene/scene.hpp"

namespace fieldloom::scene {

/// The key of the picture that came in a mesh's file.
inline std::string own_texture_of(evidence::Key mesh) {
    return std::string(mesh) + "#texture";
}

void add_resource(const core::TomlTable& table, Scene& scene, Inputs& inputs);
/// The scene must have all its resources, since a claim's defaults come from its data.
void add_claim(const core::TomlTable& table, Scene& scene);

}  // namespace fieldloom::scene
