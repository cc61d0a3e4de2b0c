#include "fieldloom/room/camera_stream.hpp"

#include <algorithm>

namespace fieldloom::room {
namespace {

constexpr double fastest_usual_hz = 240;  // A faster camera's frames are forgotten early.
constexpr double raw_afterlife_s = 0.2;   // The program may be that far behind the sound.

}  // namespace

CameraStream::CameraStream(std::string id, double length_s)
    : id_(std::move(id)), length_s_(length_s), frames_(static_cast<std::size_t>(length_s * fastest_usual_hz) + 1) {}

void CameraStream::append(CameraFrame frame) {
    if (next_sequence_ > 0) {
        CameraFrame& newest = frames_[(next_sequence_ - 1) % frames_.size()];
        if (frame.pixels && frame.pixels == newest.pixels) {
            newest.room_time.to_s = frame.room_time.to_s;
            return;
        }
        newest.pixels.reset();
    }
    frame.sequence = next_sequence_;
    frames_[next_sequence_++ % frames_.size()] = std::move(frame);
}

void CameraStream::keep(VideoPacket packet, double room_time_s, double shown_s) {
    packets_.push_back({std::move(packet), room_time_s, packets_.empty() ? 0 : packets_.back().number + 1});
    const double forgotten_s = packets_.back().packet.arrival_s - length_s_;
    while (packets_.size() > frames_.size() || packets_.front().packet.arrival_s < forgotten_s) packets_.pop_front();
    for (auto kept = packets_.rbegin() + 1; kept != packets_.rend() && !kept->packet.bytes.empty(); ++kept) {
        if (kept->packet.format->codec == "rawvideo" && kept->room_time_s < shown_s - raw_afterlife_s) {
            kept->packet.bytes = std::vector<std::uint8_t>();
        }
    }
}

const CameraFrame* CameraStream::frame_during(evidence::TimeRange time) const {
    const auto aged = [&](std::uint64_t age) { return &frames_[(next_sequence_ - 1 - age) % frames_.size()]; };
    for (std::uint64_t age = 0; age < std::min<std::uint64_t>(next_sequence_, frames_.size()); ++age) {
        const CameraFrame* frame = aged(age);
        if (frame->room_time.from_s >= time.to_s) continue;
        const double forgotten_s = aged(0)->room_time.to_s - length_s_;
        return frame->room_time.to_s > std::max(time.from_s, forgotten_s) ? frame : nullptr;
    }
    return nullptr;
}

}  // namespace fieldloom::room
