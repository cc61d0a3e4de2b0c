#pragma once

#include "fieldloom/core/error.hpp"
#include "fieldloom/scene/optics/optics.hpp"

namespace fieldloom::scene {

/// Squares and cubes of these still fit single precision.
constexpr core::NumberRange any_coordinate{-1e12, 1e12};
constexpr core::NumberRange any_length{1e-12, 1e12};

/// Without a fallback, the key must be there.
glm::dvec3 read_point(const core::TomlTable& table, std::string_view key, std::optional<glm::dvec3> fallback = {});
glm::dvec3 read_direction(const core::TomlTable& table, std::string_view key, std::optional<glm::dvec3> fallback = {});
glm::vec3 read_color(const core::TomlTable& table, std::string_view key, glm::vec3 fallback);
/// `size`: three lengths, or one for all.
glm::dvec3 read_size(const core::TomlTable& table);
/// `rotation_degrees`: about X, then Y, then Z.
glm::dmat3 read_rotation(const core::TomlTable& table);

/// Takes the table's `kind` or `shape`, and allows only the keys that go with it.
std::size_t read_variety(const core::TomlTable& table, std::string_view key, const core::Words& common,
                         const std::vector<std::pair<std::string_view, core::Words>>& varieties,
                         std::optional<std::size_t> fallback = {});

/// A mesh's file, turned to stand upright.
struct Model {
    std::shared_ptr<const optics::TriangleMesh> mesh;
    std::shared_ptr<const optics::Image> image;
};

/// Reads each file once, however many tables name it, and blames the table's line for what is wrong with it.
class OpticsFiles {
public:
    explicit OpticsFiles(Inputs& inputs) : inputs_(inputs) {}

    std::shared_ptr<const optics::Image> image(const core::TomlTable& table, std::string_view key);
    const Model& model(const core::TomlTable& table);
    std::shared_ptr<const optics::IndexGrid> grid(const core::TomlTable& table);

private:
    template <class Result, class Read>
    const Result& once(std::map<std::filesystem::path, Result>& known, const core::TomlTable& table,
                       std::string_view key, const Read& read);
    std::shared_ptr<const optics::Image> counted(optics::Image image);

    Inputs& inputs_;
    std::map<std::filesystem::path, std::shared_ptr<const optics::Image>> images_;
    std::map<std::filesystem::path, Model> models_;
    std::map<std::filesystem::path, std::shared_ptr<const optics::IndexGrid>> grids_;
    std::size_t texels_ = 0;
};

/// In this order. All but `escape_radius`, which depends on the camera, is then known.
void read_world(const core::TomlTable& top, OpticsFiles& files, Optics& optics);
void read_look(const core::TomlTable& top, OpticsFiles& files, Optics& optics);
void read_camera_path(const core::TomlTable& top, Optics& optics);

/// A resource for the world and one for the look, and a claim for each medium, portal and object, and for the sky.
void add_curved_claims(const Optics& optics, Scene& scene);

}  // namespace fieldloom::scene
