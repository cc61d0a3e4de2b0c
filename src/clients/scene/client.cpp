// The client with which `run` shows a scene file.
#include "fieldloom/sdk/client.hpp"

#include <algorithm>
#include <cmath>
#include <glm/mat3x3.hpp>
#include <glm/matrix.hpp>

#include "fieldloom/clients/scene/tour.hpp"
#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/scene/watched_scene.hpp"

namespace fieldloom::clients::scene {
namespace {

using evidence::Camera;

/// The user's orbit starts here and is carried along to the file's camera, so that it works alike at any scale, from
/// any side and whichever way is up.
constexpr float home_distance = 8;

float home_pitch(const Camera& wanted) {
    const float sine = -glm::dot(wanted.forward(), glm::normalize(wanted.up));
    return std::asin(std::clamp(sine, 0.02F, 0.999F));
}

glm::mat3 axes_of(const Camera& camera) {
    return {camera.right(), camera.down(), camera.forward()};
}

Camera carried(const Camera& orbit, const Camera& wanted) {
    const float pitch = home_pitch(wanted);
    const Camera home{.position = {0, std::sin(pitch), std::cos(pitch)}};
    const glm::mat3 turn = axes_of(wanted) * glm::transpose(axes_of(home));
    const float scale = glm::distance(wanted.position, wanted.look_at) / home_distance;
    return {wanted.look_at + scale * (turn * orbit.position), wanted.look_at + scale * (turn * orbit.look_at),
            turn * orbit.up, wanted.fov_degrees};
}

class SceneClient {
public:
    explicit SceneClient(sdk::Setup& setup) : watched_(setup.scene_file), placed_(watched_.scene().camera) {
        std::vector<std::filesystem::path> inputs;
        for (const auto& [input, stamp] : watched_.inputs()) inputs.push_back(input);
        for (const std::string& output : setup.outputs) {
            if (!output.empty()) core::check_output(output, inputs);
        }
        log_warnings();
        if (setup.fresh) send_home(setup.documents);
        begin_tour(setup.documents, !setup.fresh);
        setup.feed = [this](evidence::Key key, std::uint64_t offset, std::span<const std::byte> bytes) {
            try {
                watched_.scene().feed(key, offset, bytes);
                return std::string();
            } catch (const std::exception& problem) {
                return std::string(problem.what());
            }
        };
    }

    void frame(sdk::Turn& turn) {
        // The host's camera for this turn is already made, so a new one shows from the next.
        turn.camera = carried(turn.camera, placed_);
        if (watched_.refresh()) {
            core::log(core::Severity::note, "reloaded the scene");
            log_warnings();
            const Camera before = std::exchange(placed_, watched_.scene().camera);
            if (before != placed_) send_home(turn.documents);
            begin_tour(turn.documents, true);
        }
        // The Grid lies under the orbit, and so not under the scene.
        if (turn.documents["settings"]["grid"].boolean()) turn.documents.put("settings", {{"grid", false}});
        fieldloom::scene::Scene& scene = watched_.scene();
        scene.state(turn.frame);
        turn.glow = scene.glow;
        turn.background = scene.background;
        turn.budget = scene.budget;
        turn.problem = watched_.problem();
        if (scene.optics) tour_.frame(turn);
    }

private:
    void log_warnings() {
        for (const std::string& warning : watched_.scene().warnings) core::log(core::Severity::warning, warning);
    }

    void begin_tour(core::Documents& documents, bool may_stay) {
        const bool has_optics = watched_.scene().optics != nullptr;
        if (has_optics && documents.schema_of("flight") == nullptr) documents.declare(sdk::Flight::schema());
        const bool was_flying = sdk::Flight::is_on(documents);
        if (has_optics) tour_.begin(watched_.scene(), documents, may_stay && was_flying);
        if (!has_optics && was_flying) documents.put("flight", {{"on", false}});
    }

    void send_home(core::Documents& documents) const {
        documents.put("camera", {{"target", sdk::to_value(glm::vec3(0))},
                                 {"yaw", 0.0},
                                 {"pitch", glm::degrees(home_pitch(placed_))},
                                 {"distance", home_distance}});
    }

    fieldloom::scene::WatchedScene watched_;
    Camera placed_;
    Tour tour_;
};

}  // namespace
}  // namespace fieldloom::clients::scene

FIELDLOOM_CLIENT(fieldloom::clients::scene::SceneClient)
