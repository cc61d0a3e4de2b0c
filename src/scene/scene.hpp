#pragma once

#include <deque>
#include <map>

#include "fieldloom/core/files.hpp"
#include "fieldloom/evidence/camera.hpp"
#include "fieldloom/evidence/plan.hpp"
#include "fieldloom/scene/source.hpp"

namespace fieldloom::scene {

/// Files, each as it was just before it was read.
using Inputs = std::map<std::filesystem::path, core::FileStamp>;

struct Optics;

/// What a scene file says (docs/scenes.md), in the engine's axes.
class Scene {
public:
    evidence::Camera camera;
    glm::vec3 background{0};
    float glow = 0;
    evidence::Budget budget;
    std::shared_ptr<const Optics> optics;  ///< Null if the file has no optics tables.
    std::vector<std::string> warnings;     ///< With file and line, for the first few claims that can never be drawn.

    /// Adds the claims, and the resources that have data at the frame's time.
    void state(evidence::Frame& frame);
    /// Throws core::BadInput unless the key names a live resource that the bytes fit.
    void feed(evidence::Key key, std::uint64_t offset, std::span<const std::byte> bytes);
    /// Takes over what was fed to the scene that this one replaces.
    void succeed(Scene& older);
    /// Multiplies every length, so that the picture stays the same.
    void scale(float factor);

    void add(std::unique_ptr<Source> source);
    void add(const evidence::Claim& claim) { claims_.push_back(claim); }
    /// Text that lasts as long as the scene, for a claim's keys.
    evidence::Key keep(std::string text) { return texts_.emplace_back(std::move(text)); }

    /// The first with that key, or null.
    Source* source(evidence::Key key) const;
    std::vector<evidence::Key> keys() const;
    const std::vector<evidence::Claim>& claims() const { return claims_; }

private:
    std::multimap<evidence::Key, std::unique_ptr<Source>> sources_;
    std::vector<evidence::Claim> claims_;
    std::deque<std::string> texts_;
};

/// Throws core::BadInput, naming the file and the line. Even then, `inputs` gets every file that was tried.
std::unique_ptr<Scene> read_scene(const std::filesystem::path& path, Inputs& inputs);

}  // namespace fieldloom::scene
