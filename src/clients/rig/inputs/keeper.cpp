#include "fieldloom/clients/rig/inputs/keeper.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "fieldloom/core/error.hpp"

namespace fieldloom::clients::rig {

bool rest(const std::stop_token& stop, double seconds) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(seconds), [] { return false; });
    return !stop.stop_requested();
}

void Condition::set(bool connected, const std::string& words) {
    if (told_.first == connected && told_.second == words) return;
    told_ = {connected, words};
    intake_->describe(name_, connected, words);
}

GraphKeeper::GraphKeeper(std::function<void(sound::Graph*)> tend) : tend_(std::move(tend)), graph_(sound::connect()) {
    tend_(graph_.get());
    thread_ = std::jthread([this](const std::stop_token& stop) {
        while (rest(stop, graph_ ? 0.1 : 0.5)) {
            try {
                if (!graph_) graph_ = sound::connect();
            } catch (const core::Failure&) {
                continue;  // It is not back yet.
            }
            const bool is_alive = graph_->is_alive();
            tend_(is_alive ? graph_.get() : nullptr);
            if (!is_alive) graph_.reset();
        }
    });
}

GraphKeeper::~GraphKeeper() {
    thread_ = {};
    tend_(nullptr);
}

std::shared_ptr<const room::VideoFormat> to_video_format(const media::PacketFormat& format, int rotation_degrees,
                                                         bool mirrored) {
    return std::make_shared<room::VideoFormat>(room::VideoFormat{
        format.codec, format.pixel_format, format.width, format.height, format.extradata, rotation_degrees, mirrored});
}

room::VideoPacket to_video_packet(const media::LivePicture& picture, std::shared_ptr<const room::VideoFormat> format,
                                  std::uint32_t first_epoch) {
    return {.format = std::move(format),
            .bytes = {picture.bytes.begin(), picture.bytes.end()},
            .key = picture.key,
            .device_time_s = picture.device_s,
            .epoch = first_epoch + picture.epoch,
            .sequence = picture.sequence,
            .arrival_s = room::host_time_s(),
            .captured_s = picture.captured_s};
}

}  // namespace fieldloom::clients::rig
