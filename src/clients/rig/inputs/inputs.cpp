#include "fieldloom/clients/rig/inputs/inputs.hpp"

#include "fieldloom/clients/rig/inputs/openers.hpp"

namespace fieldloom::clients::rig {

std::unique_ptr<room::Input> open_inputs(const room::Rig& rig, room::Intake& intake, const StatusSource& status,
                                         const room::LoudspeakerFeed& feed) {
    struct All : room::Input {
        std::unique_ptr<room::Input> feeds;
        std::unique_ptr<room::Input> server;
        std::unique_ptr<room::Input> cameras;
        std::unique_ptr<room::Input> sound_devices;
    };
    auto all = std::make_unique<All>();
    all->feeds = open_feeds(rig, intake);
    all->server = open_server(rig, intake, status);
    all->cameras = open_cameras(rig, intake);
    all->sound_devices = open_sound_devices(rig, intake, feed);
    return all;
}

}  // namespace fieldloom::clients::rig
