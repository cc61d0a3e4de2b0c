#include "fieldloom/clients/rig/node/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "fieldloom/audio/live/calls.hpp"
#include "fieldloom/core/log.hpp"

namespace fieldloom::clients::rig {
namespace {

constexpr double sound_kept_s = 5;
/// Pictures are large, and must not hold up the sound.
constexpr double pictures_kept_s = 0.3;
constexpr std::size_t waiting_pictures = 16;
constexpr std::size_t usual_message = 1 << 18;
constexpr double calls_heard_s = 2;

}  // namespace

Node::Node(std::string name, const std::vector<room::RigSource>& sources) : lanes_(sources.size()) {
    std::random_device random;
    greeting_ = {.session = std::uint64_t{random()} << 32 | random(), .name = std::move(name)};
    for (std::size_t at = 0; at < sources.size(); ++at) {
        lanes_[at].source = sources[at].name;
        greeting_.devices.push_back({sources[at].device, sources[at].kind == room::SourceKind::camera, false});
    }
}

std::size_t Node::place_of(std::string_view source) const {
    return std::ranges::find(lanes_, source, &Lane::source) - lanes_.begin();
}

room::SoundInlet* Node::open_sound(std::string_view name, room::SourceKind /*kind*/, int channels) {
    const std::scoped_lock lock(mutex_);
    Lane& lane = lanes_.at(place_of(name));
    if (!lane.sound) lane.sound = std::make_unique<room::SoundInlet>(channels);
    return lane.sound.get();
}

room::VideoInlet* Node::open_video(std::string_view name, room::SourceKind /*kind*/) {
    const std::scoped_lock lock(mutex_);
    Lane& lane = lanes_.at(place_of(name));
    if (!lane.video) lane.video = std::make_unique<room::VideoInlet>(waiting_pictures);
    return lane.video.get();
}

void Node::describe(std::string_view name, bool connected, std::string_view words) {
    const std::scoped_lock lock(mutex_);
    SenderDevice& device = greeting_.devices.at(place_of(name));
    device.connected = connected;
    device.words = words;
    core::log(connected ? core::Severity::note : core::Severity::warning, fmt::format("{}: {}", name, words));
}

void Node::enqueue(std::size_t device, std::uint32_t epoch, decltype(Packet::content) content) {
    const bool is_picture = std::holds_alternative<PicturePacket>(content);
    std::string bytes = encode(Packet{++sequence_, static_cast<std::uint8_t>(device), epoch, std::move(content)});
    if (bytes.size() + usual_message > longest_message) return;
    waiting_.push_back({sequence_, room::host_time_s(), is_picture, std::move(bytes)});
}

void Node::remember(Lane& lane, const room::SoundBlock& block, std::span<const float> interleaved) const {
    room::SoundBlock& first = lane.recent_block;
    if (!call_key_ || block.epoch != first.epoch ||
        block.device_frame != first.device_frame + std::ssize(lane.recent)) {
        lane.recent.clear();
        first = block;
    }
    for (int frame = 0; call_key_ && frame < block.frames; ++frame) {
        const auto samples = interleaved.subspan(frame * block.channels, block.channels);
        lane.recent.push_back(std::accumulate(samples.begin(), samples.end(), 0.0F) / block.channels);
    }
}

void Node::collect() {
    const std::scoped_lock lock(mutex_);
    for (std::size_t at = 0; at < lanes_.size(); ++at) {
        Lane& lane = lanes_[at];
        room::SoundBlock block;
        for (std::span<const float> samples; lane.sound && !(samples = lane.sound->pop(block)).empty();) {
            enqueue(at, block.epoch,
                    SoundPacket{block.device_frame,
                                block.captured_s.value_or(block.arrival_s),
                                static_cast<std::uint32_t>(block.sample_rate),
                                static_cast<std::uint8_t>(block.channels),
                                block.status == room::InputStatus::muted,
                                {samples.begin(), samples.end()}});
            remember(lane, block, samples);
        }
        for (room::VideoPacket picture; lane.video && lane.video->pop(picture);) {
            enqueue(at, picture.epoch,
                    PicturePacket{picture.device_time_s, picture.captured_s.value_or(picture.arrival_s),
                                  static_cast<std::uint16_t>(picture.format->width),
                                  static_cast<std::uint16_t>(picture.format->height), picture.format->pixel_format,
                                  std::move(picture.bytes)});
        }
    }
    std::erase_if(waiting_, [now_s = room::host_time_s()](const Waiting& packet) {
        return now_s - packet.since_s > (packet.is_picture ? pictures_kept_s : sound_kept_s);
    });
}

void Node::listen_for_calls() {
    for (std::size_t at = 0; at < lanes_.size(); ++at) {
        std::unique_lock lock(mutex_);
        Lane& lane = lanes_[at];
        const auto surplus = std::ssize(lane.recent) - std::llround(calls_heard_s * lane.recent_block.sample_rate);
        if (!call_key_ || surplus < 0) continue;
        lane.recent.erase(lane.recent.begin(), lane.recent.begin() + surplus);
        lane.recent_block.device_frame += surplus;
        const room::SoundBlock first = lane.recent_block;
        const std::vector<float> sound = lane.recent;
        const std::uint32_t key = *call_key_;

        lock.unlock();
        const std::vector<audio::HeardCall> calls = audio::decode_calls(sound, first.sample_rate, key);
        lock.lock();
        const auto reported = std::ranges::find(calls, lane.reported_call_s, &audio::HeardCall::call_s);
        for (auto call = reported == calls.end() ? calls.begin() : reported + 1; call != calls.end(); ++call) {
            const double heard_s = static_cast<double>(first.device_frame) / first.sample_rate + call->heard_s;
            enqueue(at, first.epoch, CallPacket{heard_s, call->call_s, call->significance});
            lane.reported_call_s = call->call_s;
        }
    }
}

std::string Node::next_message() {
    const std::scoped_lock lock(mutex_);
    greeting_.sent_s = room::host_time_s();
    std::string message = encode(greeting_);
    for (std::size_t at = 0; at < std::min(waiting_.size(), most_packets) && message.size() < usual_message; ++at) {
        message += waiting_[at].bytes;
    }
    return message;
}

bool Node::has_packets() {
    const std::scoped_lock lock(mutex_);
    return !waiting_.empty();
}

void Node::take_reply(const Reply& reply, double round_trip_s) {
    const std::scoped_lock lock(mutex_);
    greeting_.round_trip_s = round_trip_s;
    call_key_ = reply.calling ? std::optional(reply.call_key) : std::nullopt;
    while (!waiting_.empty() && waiting_.front().sequence <= reply.acknowledged) waiting_.pop_front();
}

}  // namespace fieldloom::clients::rig
