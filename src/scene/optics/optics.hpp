#pragma once

#include "fieldloom/core/toml/table.hpp"
#include "fieldloom/optics/look/live.hpp"
#include "fieldloom/optics/look/look.hpp"
#include "fieldloom/scene/scene.hpp"

namespace fieldloom::scene {

/// What a scene file's optics tables say (docs/optics.md), in the file's own axes.
struct Optics {
    optics::World world;
    optics::Look look;
    optics::CameraPath path;
    float glow = 0;
    std::uint32_t samples = 1;
    optics::Diagnostic show = optics::Diagnostic::none;
    bool has_claims = false;                     ///< The file also has some that only `run` draws.
    std::vector<core::TomlTable> camera_tables;  ///< The [camera], and then each of its keys.

    /// At a time of the path. Both throw core::BadInput, with a line, if there can be no such camera.
    optics::Camera camera_at(double time) const;
    optics::Eye eye_at(double time) const { return eye_of(camera_at(time), spacetime_of(world)); }
    /// For the camera at the start of the path.
    optics::LookNote look_note() const;
};

/// The same reading as read_scene(), without what only the live view needs. A file with no optics tables is an empty
/// world under a sky.
std::shared_ptr<const Optics> read_optics(const std::filesystem::path& path, Inputs& inputs);

/// A world as curved claims name it.
std::unique_ptr<Source> make_world_source(evidence::Key key, const optics::World& world);

}  // namespace fieldloom::scene
