#include "fieldloom/clients/rig/inputs/inputs.hpp"

#include <algorithm>

#include "fieldloom/clients/rig/codecs.hpp"
#include "fieldloom/clients/rig/inputs/openers.hpp"

namespace fieldloom::clients::rig {

bool has_source(const room::Rig& rig, room::SourceKind kind) {
    return std::ranges::count(rig.sources, kind, &room::RigSource::kind) > 0;
}

std::unique_ptr<room::Input> open_inputs(const room::Rig& rig, room::Intake& intake, const StatusSource& status,
                                         const room::LoudspeakerFeed& feed) {
    struct All : room::Input {
        std::unique_ptr<room::Input> feeds;
        std::unique_ptr<room::Input> server;
        std::unique_ptr<room::Input> cameras;
        std::unique_ptr<room::Input> sound_devices;
    };
    auto all = std::make_unique<All>();
    if (has_source(rig, room::SourceKind::stream)) all->feeds = codecs().open_feeds(rig, intake);
    all->server = open_server(rig, intake, status);
    all->cameras = open_cameras(rig, intake);
    all->sound_devices = open_sound_devices(rig, intake, has_source(rig, room::SourceKind::simulated) ? nullptr : feed);
    return all;
}

}  // namespace fieldloom::clients::rig
