#include "fieldloom/clients/rig/field/board.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <glm/trigonometric.hpp>

#include "fieldloom/clients/rig/field/field_watch.hpp"
#include "fieldloom/clients/rig/live/show.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/output_file.hpp"
#include "fieldloom/vision/survey.hpp"

namespace fieldloom::clients::rig {
namespace {

constexpr double look_interval_s = 0.25;
constexpr double most_tip_degrees = 10;
constexpr std::size_t most_views = 200;

class BoardSession {
public:
    explicit BoardSession(double marker_m) : watcher_(marker_m) {}

    void watch(Program& program) {
        if (program.frame().time_s < next_look_s_) return;
        next_look_s_ = program.frame().time_s + look_interval_s - 1e-6;
        std::vector<std::vector<vision::Marker>> markers;
        for (const std::string& name : program.cameras()) {
            if (markers.size() == cameras_.size()) cameras_.push_back({name});
            glm::ivec2& size = cameras_[markers.size()].size;
            if (const room::KeptPacket* kept = program.packet_of(name); kept != nullptr && size.x == 0) {
                const room::VideoFormat& format = *kept->packet.format;
                size = glm::ivec2(format.width, format.height) / 2 * 2;
                if (format.rotation_degrees % 180 != 0) std::swap(size.x, size.y);
            }
            const auto [pixels, shot] = size.x > 0 ? shot_of(program, name, size) : std::pair<Pixels, fusion::Shot>();
            markers.push_back(pixels ? finder_.find(shot.picture) : std::vector<vision::Marker>());
        }
        const std::size_t before = watcher_.views().size();
        watcher_.watch(markers);
        if (watcher_.views().size() == before) return;
        const auto seen_by =
            std::ranges::count_if(watcher_.views().back(), [](const auto& one) { return !one.empty(); });
        core::log(core::Severity::note,
                  fmt::format("place {}: {} of {} cameras see the board", before + 1, seen_by, cameras_.size()));
    }

    /// Cameras that never saw the board are left out.
    std::vector<audio::CameraPose> finish(glm::dvec3 board_position) const {
        const std::span all = watcher_.views();
        std::vector<vision::SurveyedCamera> cameras;
        std::vector<vision::BoardView> views(std::min(all.size(), most_views));
        for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
            const auto has_seen = [&](const vision::BoardView& view) {
                return camera < view.size() && !view[camera].empty();
            };
            if (std::ranges::none_of(all, has_seen)) {
                core::log(core::Severity::warning,
                          fmt::format("camera '{}' never saw the board", cameras_[camera].name));
                continue;
            }
            cameras.push_back(cameras_[camera]);
            for (std::size_t index = 0; index < views.size(); ++index) {
                const vision::BoardView& view = all.last(views.size())[index];
                views[index].push_back(has_seen(view) ? view[camera] : std::vector<vision::BoardPoint>());
            }
        }
        if (cameras.empty())
            throw core::BadInput("no camera saw the board keep still; `calibrate --print DIR` writes it");
        std::vector<audio::CameraPose> poses;
        for (vision::Camera camera : vision::survey_cameras(cameras, views)) {
            camera.position += board_position;
            if (const double tipped = glm::degrees(std::asin(std::abs(camera.axes[0].z))); tipped > most_tip_degrees) {
                core::log(core::Severity::warning,
                          fmt::format("camera '{}' seems to be tipped sideways by {:.0f} degrees; if it is not, the "
                                      "board did not lie level at the end",
                                      cameras[poses.size()].name, tipped));
            }
            poses.push_back(to_pose(cameras[poses.size()].name, camera));
        }
        return poses;
    }

private:
    vision::MarkerFinder finder_;
    vision::BoardWatcher watcher_;
    std::vector<vision::SurveyedCamera> cameras_;
    double next_look_s_ = 0;
};

}  // namespace

void write_prints(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) throw core::BadInput(fmt::format("cannot make {}: {}", folder.string(), error.message()));
    core::write_file(folder / "board.svg", vision::board_svg());
    for (int id = 0; id < 12; id += 2)
        core::write_file(folder / fmt::format("markers-{}.svg", id), vision::markers_svg(id));
    core::log(core::Severity::note, fmt::format("board.svg and twelve markers are in {}", folder.string()));
}

std::vector<audio::CameraPose> measure_poses(LiveOptions options) {
    BoardSession session(options.rig.field.board_marker_m);
    options.rig.field.enabled = false;
    options.watch = [&](Program& program) { session.watch(program); };
    core::log(
        core::Severity::note,
        "hold the board still for a second at a dozen places and tilts, near each camera and where several see it. "
        "Last, lay it level at the rig's board_position, and press Ctrl-C");
    run_show(options);
    return session.finish(to_vector(options.rig.field.board_position));
}

}  // namespace fieldloom::clients::rig
