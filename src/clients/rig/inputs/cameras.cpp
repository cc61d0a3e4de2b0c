// A rig's V4L2 cameras.
#include <fmt/core.h>

#include <mutex>

#include "fieldloom/clients/rig/inputs/device_matcher.hpp"
#include "fieldloom/clients/rig/inputs/keeper.hpp"
#include "fieldloom/clients/rig/inputs/openers.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/media/camera.hpp"

namespace fieldloom::clients::rig {
namespace {

class Cameras : public room::Input {
public:
    Cameras(std::vector<room::RigSource> sources, const std::vector<std::string>& devices, room::Intake& intake)
        : sources_(std::move(sources)), intake_(intake), matcher_(devices) {
        for (std::size_t index = 0; index < sources_.size(); ++index) {
            threads_.emplace_back([this, index](const std::stop_token& stop) { keep(index, stop); });
        }
    }

private:
    std::optional<media::CameraInfo> find(std::size_t index) {
        if (sources_[index].device.starts_with('/')) return media::find_camera(sources_[index].device);
        const std::scoped_lock lock(mutex_);
        const std::vector<media::CameraInfo> cameras = media::list_cameras();
        std::vector<PresentDevice> present;
        present.reserve(cameras.size());
        for (const media::CameraInfo& camera : cameras) present.push_back({camera.id, camera.name, present.empty()});
        const auto place = matcher_.match(present)[index];
        return place ? std::optional(cameras[*place]) : std::nullopt;
    }

    void keep(std::size_t index, const std::stop_token& stop) {
        const room::RigSource& source = sources_[index];
        Condition condition(intake_, source.name);
        room::VideoInlet* inlet = intake_.open_video(source.name, source.kind);
        std::uint32_t epoch = 0;
        do {
            const auto found = find(index);
            if (!found) {
                condition.set(false, epoch > 0 ? "unplugged" : "it is not there; 'fieldloom devices' lists what is");
                continue;
            }
            try {
                media::Camera camera(found->path, source.width, source.height, source.fps);
                const auto format = to_video_format(camera.format());
                condition.set(true, fmt::format("{}, {}x{}", found->name, format->width, format->height));
                ++epoch;
                while (!stop.stop_requested()) {
                    if (const auto picture = camera.next()) inlet->push(to_video_packet(*picture, format, epoch));
                }
            } catch (const core::Failure& problem) {
                condition.set(false, problem.what());
            }
        } while (rest(stop, 0.5));
    }

    std::vector<room::RigSource> sources_;
    room::Intake& intake_;
    std::mutex mutex_;
    DeviceMatcher matcher_;
    std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<room::Input> open_cameras(const room::Rig& rig, room::Intake& intake) {
    std::vector<room::RigSource> sources;
    std::vector<std::string> devices;
    for (room::RigSource source : rig.sources) {
        if (source.kind != room::SourceKind::camera) continue;
        if (source.width == 0) std::tie(source.width, source.height) = std::tie(rig.program.width, rig.program.height);
        if (source.fps == 0) source.fps = rig.program.fps;
        devices.push_back(source.device);
        sources.push_back(std::move(source));
    }
    return sources.empty() ? nullptr : std::make_unique<Cameras>(std::move(sources), devices, intake);
}

}  // namespace fieldloom::clients::rig
