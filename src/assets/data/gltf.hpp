#pragma once

#include <cstdint>
#include <filesystem>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <vector>

#include "fieldloom/assets/png.hpp"

namespace fieldloom::assets {

struct MeshVertex {
    glm::vec3 position{0};
    glm::vec3 normal{0};
    glm::vec2 uv{0};
    glm::vec4 color{1};  ///< Linear.
};

/// Counter-clockwise triangles, with Y up.
struct Mesh {
    std::vector<MeshVertex> vertices;
    std::vector<std::uint32_t> indices;
    RgbaImage texture;                               ///< Empty unless every triangle has this one as its base colour.
    std::vector<std::filesystem::path> other_files;  ///< Those that the model's file names.
};

/// All the triangles of a .gltf or .glb file's scene, in their rest pose, as one mesh. Materials' base colours go into
/// the vertices, and so do their textures if there are several. Throws core::BadInput.
Mesh read_gltf(const std::filesystem::path& path);

}  // namespace fieldloom::assets
