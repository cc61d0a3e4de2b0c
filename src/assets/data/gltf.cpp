#include "fieldloom/assets/data/gltf.hpp"

#include <tiny_gltf.h>

#include <algorithm>
#include <cstring>
#include <glm/gtc/color_space.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <numeric>

#include "fieldloom/assets/data/refusal.hpp"

namespace fieldloom::assets {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_corners = most_values / 12;
constexpr int no_image = -1;
constexpr int deepest_level = 256;
constexpr std::size_t binary_header_bytes = 20;

template <class Stored>
double component_at(const unsigned char* bytes, bool is_normalised) {
    Stored value;
    std::memcpy(&value, bytes, sizeof value);
    if (!is_normalised || !std::is_integral_v<Stored>) return value;
    return std::max(static_cast<double>(value) / std::numeric_limits<Stored>::max(), -1.0);
}

/// tinygltf recurses, and would overflow the stack.
void check_depth(const fs::path& path, std::string_view json) {
    int depth = 0;
    bool is_quoted = false;
    for (std::size_t at = 0; at < json.size(); ++at) {
        const char letter = json[at];
        if (letter == '\\') ++at;
        if (letter == '"') is_quoted = !is_quoted;
        if (is_quoted) continue;
        if ((letter == '[' || letter == '{') && ++depth > deepest_level) refuse(path, "it nests over 256 levels deep");
        if ((letter == ']' || letter == '}') && --depth <= 0) return;
    }
}

tinygltf::Model load(const fs::path& path) {
    const std::string bytes = core::read_input(path, 2047);
    const bool is_binary = bytes.starts_with("glTF");
    check_depth(path, std::string_view(bytes).substr(is_binary ? std::min(binary_header_bytes, bytes.size()) : 0));
    tinygltf::Model model;
    tinygltf::TinyGLTF loader;
    std::string error;
    std::string warning;
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    const bool is_loaded =
        is_binary
            ? loader.LoadBinaryFromMemory(&model, &error, &warning, data, bytes.size(), path.parent_path())
            : loader.LoadASCIIFromString(&model, &error, &warning, bytes.data(), bytes.size(), path.parent_path());
    for (const std::string& extension : model.extensionsRequired) {
        if (extension == "KHR_mesh_quantization" || extension == "KHR_lights_punctual" ||
            extension.starts_with("KHR_materials_")) {
            continue;
        }
        refuse(path, fmt::format("it needs the extension {}; export it without", extension));
    }
    if (!is_loaded) refuse(path, "it is no whole glTF model: " + error.substr(0, std::min(error.find('\n'), 200UL)));
    return model;
}

glm::dmat4 transform_of(const tinygltf::Node& node) {
    if (node.matrix.size() == 16) return glm::make_mat4(node.matrix.data());
    glm::dmat4 transform(1);
    const std::vector<double>& turn = node.rotation;
    if (node.translation.size() == 3) transform = glm::translate(transform, glm::make_vec3(node.translation.data()));
    if (turn.size() == 4) transform *= glm::mat4_cast(glm::dquat(turn[3], turn[0], turn[1], turn[2]));
    return node.scale.size() == 3 ? glm::scale(transform, glm::make_vec3(node.scale.data())) : transform;
}

std::vector<std::uint32_t> triangle_list(const std::vector<std::uint32_t>& order, int mode) {
    if (mode == TINYGLTF_MODE_TRIANGLES) return {order.begin(), order.end() - std::ssize(order) % 3};
    std::vector<std::uint32_t> list;
    for (std::size_t at = 0; at + 2 < order.size(); ++at) {
        if (mode == TINYGLTF_MODE_TRIANGLE_FAN) {
            list.insert(list.end(), {order[at + 1], order[at + 2], order[0]});
        } else {
            list.insert(list.end(), {order[at], order[at + 1 + at % 2], order[at + 2 - at % 2]});
        }
    }
    return list;
}

/// What the format asks for where there are no normals.
void shade_flat(Mesh& part) {
    std::vector<MeshVertex> corners;
    for (std::size_t first = 0; first < part.indices.size(); first += 3) {
        const auto at = [&](std::size_t corner) { return part.vertices[part.indices[first + corner]]; };
        const glm::vec3 normal = glm::cross(at(1).position - at(0).position, at(2).position - at(0).position);
        for (std::size_t corner = 0; corner < 3; ++corner) corners.emplace_back(at(corner)).normal = normal;
    }
    part.vertices = std::move(corners);
    std::iota(part.indices.begin(), part.indices.end(), 0);
}

void place(Mesh& part, const glm::dmat4& transform) {
    const glm::dmat3 for_normals = glm::transpose(glm::inverse(glm::dmat3(transform)));
    for (MeshVertex& vertex : part.vertices) {
        vertex.position = transform * glm::dvec4(vertex.position, 1);
        const glm::dvec3 normal = for_normals * glm::dvec3(vertex.normal);
        vertex.normal = glm::length(normal) > 0 ? glm::normalize(normal) : glm::dvec3(0, 1, 0);
    }
    if (glm::determinant(transform) < 0) std::ranges::reverse(part.indices);
}

class Flattener {
public:
    explicit Flattener(const fs::path& path) : path_(path), model_(load(path)), visited_(model_.nodes.size()) {}

    Mesh flatten() {
        add_scene();
        const auto shares_image = [&](const Part& part) { return part.image == parts_.front().image; };
        if (std::ranges::all_of(parts_, shares_image)) {
            if (!parts_.empty() && parts_.front().image != no_image) mesh_.texture = picture(parts_.front().image);
            if (std::ranges::all_of(parts_, &Part::is_opaque)) {
                for (std::size_t at = 3; at < mesh_.texture.bytes.size(); at += 4) mesh_.texture.bytes[at] = 255;
            }
        } else {
            bake_textures();
        }
        for (const Part& part : parts_) {
            if (!part.is_opaque) continue;
            for (std::size_t at = part.first_vertex; at < part.end_vertex; ++at) mesh_.vertices[at].color.a = 1;
        }
        const auto note = [&](const std::string& uri) {
            if (!uri.empty() && !uri.starts_with("data:")) mesh_.other_files.push_back(path_.parent_path() / uri);
        };
        for (const tinygltf::Buffer& buffer : model_.buffers) note(buffer.uri);
        for (const tinygltf::Image& image : model_.images) note(image.uri);
        return std::move(mesh_);
    }

private:
    struct Part {
        std::size_t first_vertex;
        std::size_t end_vertex;
        int image;
        bool is_opaque;  ///< The format then says to ignore every alpha.
    };

    template <class Item>
    const Item& item(const std::vector<Item>& items, int index, const char* what) const {
        if (index < 0 || index >= std::ssize(items)) refuse(path_, fmt::format("it lacks {} {}", what, index));
        return items[static_cast<std::size_t>(index)];
    }

    /// Missing components are 1, as an opaque colour's alpha is.
    std::vector<glm::dvec4> elements(const tinygltf::Accessor& accessor) const {
        const int components = tinygltf::GetNumComponentsInType(accessor.type);
        const auto component_bytes =
            static_cast<std::size_t>(tinygltf::GetComponentSizeInBytes(accessor.componentType));
        static const std::map<int, double (*)(const unsigned char*, bool)> readers{
            {TINYGLTF_COMPONENT_TYPE_BYTE, component_at<std::int8_t>},
            {TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE, component_at<std::uint8_t>},
            {TINYGLTF_COMPONENT_TYPE_SHORT, component_at<std::int16_t>},
            {TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT, component_at<std::uint16_t>},
            {TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT, component_at<std::uint32_t>},
            {TINYGLTF_COMPONENT_TYPE_FLOAT, component_at<float>}};
        const auto reader = readers.find(accessor.componentType);
        if (reader == readers.end() || components < 1 || components > 4) refuse(path_, "an accessor has a wrong type");
        if (accessor.sparse.isSparse) refuse(path_, "a mesh has a sparse accessor; export it without");
        if (accessor.count > most_corners) refuse(path_, "it is too large");

        const tinygltf::BufferView& view = item(model_.bufferViews, accessor.bufferView, "buffer view");
        const std::vector<unsigned char>& data = item(model_.buffers, view.buffer, "buffer").data;
        const std::size_t packed = component_bytes * static_cast<std::size_t>(components);
        const std::size_t stride = view.byteStride != 0 ? view.byteStride : packed;
        const std::size_t first = view.byteOffset + accessor.byteOffset;
        if (std::max(view.byteOffset, accessor.byteOffset) > data.size() ||
            (accessor.count > 0 && first + (accessor.count - 1) * stride + packed > data.size())) {
            refuse(path_, "an accessor reaches past the end of its buffer");
        }
        std::vector<glm::dvec4> values(accessor.count, glm::dvec4(1));
        for (std::size_t index = 0; index < values.size(); ++index) {
            for (int component = 0; component < components; ++component) {
                values[index][component] =
                    reader->second(&data[first + index * stride + component * component_bytes], accessor.normalized);
            }
        }
        return values;
    }

    template <class Value>
    bool read_attribute(const tinygltf::Primitive& primitive, const std::string& name, Value MeshVertex::*member,
                        Mesh& part) const {
        const auto found = primitive.attributes.find(name);
        if (found == primitive.attributes.end()) return false;
        const std::vector<glm::dvec4> values = elements(item(model_.accessors, found->second, "accessor"));
        if (name == "POSITION") part.vertices.resize(values.size());
        if (values.size() != part.vertices.size()) refuse(path_, name + " has not one value for each vertex");
        for (std::size_t index = 0; index < values.size(); ++index) part.vertices[index].*member = Value(values[index]);
        return true;
    }

    std::vector<std::uint32_t> vertex_order(const tinygltf::Primitive& primitive, std::size_t vertices) const {
        std::vector<std::uint32_t> order(primitive.indices < 0 ? vertices : 0);
        std::iota(order.begin(), order.end(), 0);
        if (primitive.indices < 0) return order;
        for (const glm::dvec4& index : elements(item(model_.accessors, primitive.indices, "accessor"))) {
            if (!(index.x >= 0 && index.x < static_cast<double>(vertices))) refuse(path_, "a triangle lacks a vertex");
            order.push_back(static_cast<std::uint32_t>(index.x));
        }
        return order;
    }

    void add_primitive(const tinygltf::Primitive& primitive, const glm::dmat4& transform) {
        Mesh part;
        if (primitive.mode < TINYGLTF_MODE_TRIANGLES) return;
        if (!read_attribute(primitive, "POSITION", &MeshVertex::position, part)) return;
        const tinygltf::PbrMetallicRoughness look =
            primitive.material < 0 ? tinygltf::PbrMetallicRoughness()
                                   : item(model_.materials, primitive.material, "material").pbrMetallicRoughness;
        read_attribute(primitive, fmt::format("TEXCOORD_{}", look.baseColorTexture.texCoord), &MeshVertex::uv, part);
        read_attribute(primitive, "COLOR_0", &MeshVertex::color, part);
        part.indices = triangle_list(vertex_order(primitive, part.vertices.size()), primitive.mode);
        if (!read_attribute(primitive, "NORMAL", &MeshVertex::normal, part)) shade_flat(part);
        place(part, transform);

        const std::size_t first = mesh_.vertices.size();
        if (first + part.vertices.size() > most_corners || mesh_.indices.size() > most_values) {
            refuse(path_, fmt::format("it is too large: the limit is {} vertices", most_corners));
        }
        const glm::vec4 tint(look.baseColorFactor.size() == 4 ? glm::make_vec4(look.baseColorFactor.data())
                                                              : glm::dvec4(1));
        for (const MeshVertex& vertex : part.vertices) mesh_.vertices.emplace_back(vertex).color *= tint;
        for (const std::uint32_t index : part.indices)
            mesh_.indices.push_back(static_cast<std::uint32_t>(first + index));
        const int texture = look.baseColorTexture.index;
        const int image = texture < 0 ? no_image : item(model_.textures, texture, "texture").source;
        const bool is_opaque = primitive.material < 0 || model_.materials[primitive.material].alphaMode == "OPAQUE";
        parts_.push_back({first, mesh_.vertices.size(), image, is_opaque});
    }

    void add_mesh(const tinygltf::Mesh& mesh, const glm::dmat4& transform) {
        for (const tinygltf::Primitive& primitive : mesh.primitives) add_primitive(primitive, transform);
    }

    void add_scene() {
        if (model_.scenes.empty()) {
            for (const tinygltf::Mesh& mesh : model_.meshes) add_mesh(mesh, glm::dmat4(1));
            return;
        }
        std::vector<std::pair<int, glm::dmat4>> waiting;
        for (const int root : item(model_.scenes, std::max(model_.defaultScene, 0), "scene").nodes) {
            waiting.emplace_back(root, glm::dmat4(1));
        }
        for (std::size_t next = 0; next < waiting.size(); ++next) {
            const auto [index, parent] = waiting[next];
            const tinygltf::Node& node = item(model_.nodes, index, "node");
            if (visited_[index]) refuse(path_, "its nodes do not form a tree");
            visited_[index] = true;
            const glm::dmat4 transform = parent * transform_of(node);
            if (node.mesh >= 0) add_mesh(item(model_.meshes, node.mesh, "mesh"), transform);
            for (const int child : node.children) waiting.emplace_back(child, transform);
        }
    }

    RgbaImage picture(int index) const {
        const tinygltf::Image& image = item(model_.images, index, "image");
        if (image.image.empty() || image.component != 4)
            refuse(path_, fmt::format("its image '{}' cannot be read", image.uri));
        RgbaImage picture{static_cast<std::uint32_t>(image.width), static_cast<std::uint32_t>(image.height),
                          image.image};
        if (image.bits == 16) {
            picture.bytes.resize(image.image.size() / 2);
            for (std::size_t at = 0; at < picture.bytes.size(); ++at) {
                picture.bytes[at] =
                    static_cast<std::uint8_t>(component_at<std::uint16_t>(&image.image[2 * at], false) / 256);
            }
        }
        return picture;
    }

    void bake_textures() {
        std::map<int, RgbaImage> pictures;
        for (const Part& part : parts_) {
            if (part.image == no_image) continue;
            if (!pictures.contains(part.image)) pictures[part.image] = picture(part.image);
            const RgbaImage& image = pictures[part.image];
            const glm::uvec2 size(image.width, image.height);
            for (std::size_t index = part.first_vertex; index < part.end_vertex; ++index) {
                MeshVertex& vertex = mesh_.vertices[index];
                const glm::uvec2 at = glm::min(glm::uvec2(glm::fract(vertex.uv) * glm::vec2(size)), size - 1U);
                const glm::vec4 texel(glm::make_vec4(&image.bytes[4 * (std::size_t{at.y} * size.x + at.x)]));
                vertex.color *= glm::convertSRGBToLinear(texel / 255.0F);
            }
        }
    }

    const fs::path& path_;
    tinygltf::Model model_;
    std::vector<bool> visited_;
    std::vector<Part> parts_;
    Mesh mesh_;
};

}  // namespace

Mesh read_gltf(const fs::path& path) {
    return Flattener(path).flatten();
}

}  // namespace fieldloom::assets
