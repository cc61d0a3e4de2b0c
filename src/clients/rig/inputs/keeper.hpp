#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>

#include "fieldloom/media/live_media.hpp"
#include "fieldloom/room/live/intake.hpp"
#include "fieldloom/sound/graph.hpp"

// What the inputs share in keeping their devices connected.
namespace fieldloom::clients::rig {

/// Waits that long. False, at once, when a stop is requested.
bool rest(const std::stop_token& stop, double seconds);

/// Tells the intake how a source is, whenever that changes.
class Condition {
public:
    Condition(room::Intake& intake, std::string name) : intake_(&intake), name_(std::move(name)) {}

    void set(bool connected, const std::string& words);

private:
    room::Intake* intake_;
    std::string name_;
    std::pair<bool, std::string> told_;
};

/// Keeps a connection to PipeWire, also across its restarts.
class GraphKeeper {
public:
    /// `tend` is called at once, and then ten times a second on a thread of the keeper's. Before the graph ends, it is
    /// called with null and must let go of all that uses it. Throws core::Failure if PipeWire is not running.
    explicit GraphKeeper(std::function<void(sound::Graph*)> tend);
    ~GraphKeeper();

private:
    std::function<void(sound::Graph*)> tend_;
    std::unique_ptr<sound::Graph> graph_;
    std::jthread thread_;
};

std::shared_ptr<const room::VideoFormat> to_video_format(const media::PacketFormat& format, int rotation_degrees = 0,
                                                         bool mirrored = false);

/// It arrives now. Its epoch counts on from `first_epoch`.
room::VideoPacket to_video_packet(const media::LivePicture& picture, std::shared_ptr<const room::VideoFormat> format,
                                  std::uint32_t first_epoch);

}  // namespace fieldloom::clients::rig
