#include "fieldloom/clients/rig/remote/senders.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/room/live/same_name.hpp"

namespace fieldloom::clients::rig {
namespace {

/// After this much silence a sender is away, and another of its name may take over.
constexpr double patience_s = 1;
constexpr double memory_s = 60;
constexpr double longest_round_trip_s = 2;

room::SourceKind kind_of(const Greeting& greeting) {
    return greeting.is_phone ? room::SourceKind::phone : room::SourceKind::node;
}

std::string state_of(const std::string& source, const room::Status& status) {
    const auto found = std::ranges::find(status.sources, source, &room::SourceStatus::name);
    if (found == status.sources.end()) return std::string(name_of(room::Hold::waiting));
    return std::string(found->latency_s > status.delay_s ? "late" : name_of(found->hold));
}

}  // namespace

double Senders::Clock::host_s(double sender_s) const {
    return arrivals.fit().room_time_s(sender_s) - round_trip_s.value_or(0) / 2;
}

Senders::Senders(const room::Rig& rig, room::Intake& intake) : rig_(rig), intake_(intake) {
    for (const room::RigSource& source : rig.sources) {
        if (source.kind != room::SourceKind::node && source.kind != room::SourceKind::phone) continue;
        seats_.emplace(source.name, Condition(intake, source.name))
            .first->second.condition.set(false, fmt::format("waiting for the {}", name_of(source.kind)));
    }
}

/// A node's device takes the rig's source that names it, or else one that leaves the device open, or else one that
/// leaves the node open too. The rest are guests.
std::vector<std::string> Senders::sources_for(const Greeting& greeting) const {
    std::vector<std::string> sources(greeting.devices.size());
    for (int leeway = 0; leeway < 4 && !greeting.is_phone; ++leeway) {
        for (std::size_t at = 0; at < sources.size(); ++at) {
            const auto fits = [&](const room::RigSource& source) {
                if (source.kind != room::SourceKind::node || source.camera != greeting.devices[at].is_camera)
                    return false;
                const std::string& holder = seats_.at(source.name).sender;
                const bool is_open = source.node.empty() && (holder.empty() || holder == greeting.name);
                return (room::same_name(source.node.empty() ? source.name : source.node, greeting.name) ||
                        (leeway >= 2 && is_open)) &&
                       source.device == (leeway % 2 == 0 ? greeting.devices[at].id : "") &&
                       std::ranges::count(sources, source.name) == 0;
            };
            const auto found = std::ranges::find_if(rig_.sources, fits);
            if (sources[at].empty() && found != rig_.sources.end()) sources[at] = found->name;
        }
    }
    for (std::size_t at = 0; at < sources.size(); ++at) {
        if (!sources[at].empty()) continue;
        std::string name =
            room::to_source_name(at == 0 ? greeting.name : fmt::format("{:.40}-{}", greeting.name, at + 1));
        const auto known =
            std::ranges::find_if(seats_, [&](const auto& seat) { return room::same_name(seat.first, name); });
        if (known != seats_.end()) name = known->first;
        const room::RigSource* planned = rig_.find(name);
        const bool is_anothers = planned != nullptr && !(greeting.is_phone && planned->kind == room::SourceKind::phone);
        sources[at] = is_anothers ? room::to_source_name(fmt::format("guest-{}", name)) : name;
    }
    return sources;
}

Verdict Senders::seat(const Greeting& greeting, const SenderDevice& device, const std::string& source, double now_s) {
    auto found = seats_.find(source);
    if (found == seats_.end()) {
        if (!rig_.server.guests) return {false, source, "the rig has no such source, and admits no guests"};
        if (seats_.size() >= room::most_sources) return {false, source, "the room is full"};
        found = seats_.emplace(source, Condition(intake_, source)).first;
    }
    Seat& seat = found->second;
    if (seat.session != greeting.session || !seat.heard_s) {
        if (seat.heard_s && now_s - *seat.heard_s < patience_s) {
            return {false, source, "another device is sending under that name"};
        }
        seat.sender = greeting.name;
        seat.session = greeting.session;
        seat.first_epoch = ++seat.epoch;
    }
    seat.heard_s = now_s;
    if (seat.has_no_place) return {false, source, "the room is full"};
    // A guest is not in the room before its first packet.
    if (seat.sound != nullptr || seat.video != nullptr || rig_.find(source) != nullptr) {
        seat.condition.set(device.connected,
                           greeting.is_phone ? device.words : fmt::format("{}: {}", greeting.name, device.words));
    }
    return {true, source};
}

void Senders::deliver(Packet& packet, const std::string& source, room::SourceKind kind, const Clock& clock) {
    Seat& seat = seats_.at(source);
    const std::uint32_t epoch = seat.first_epoch + packet.epoch;
    seat.epoch = std::max(seat.epoch, epoch);
    if (const auto* sound = std::get_if<SoundPacket>(&packet.content)) {
        if (seat.sound == nullptr) seat.sound = intake_.open_sound(source, kind, sound->channels);
        seat.has_no_place = seat.sound == nullptr && seat.video == nullptr;
        if (seat.sound == nullptr) return;
        seat.sound->push({.device_frame = sound->frame,
                          .epoch = epoch,
                          .sample_rate = static_cast<int>(sound->sample_rate),
                          .channels = sound->channels,
                          .sequence = packet.sequence,
                          .arrival_s = clock.heard_s,
                          .captured_s = clock.host_s(sound->captured_s),
                          .status = sound->muted ? room::InputStatus::muted : room::InputStatus::present},
                         sound->interleaved);
    } else if (auto* picture = std::get_if<PicturePacket>(&packet.content)) {
        if (seat.video == nullptr) seat.video = intake_.open_video(source, kind);
        seat.has_no_place = seat.sound == nullptr && seat.video == nullptr;
        if (seat.video == nullptr) return;
        if (!seat.format || seat.format->width != picture->width || seat.format->height != picture->height ||
            seat.format->pixel_format != picture->pixel_format) {
            seat.format = to_video_format({picture->pixel_format.empty() ? "mjpeg" : "rawvideo", picture->pixel_format,
                                           picture->width, picture->height});
        }
        seat.video->push({.format = seat.format,
                          .bytes = std::move(picture->bytes),
                          .device_time_s = picture->device_s,
                          .epoch = epoch,
                          .sequence = packet.sequence,
                          .arrival_s = clock.heard_s,
                          .captured_s = clock.host_s(picture->captured_s)});
    } else if (const auto* call = std::get_if<CallPacket>(&packet.content); seat.sound != nullptr) {
        ++seat.call_reports;
        intake_.report_call(source, epoch, call->heard_s, call->call_s, call->significance);
    }
}

Reply Senders::hear(Message message, double arrival_s, const room::Status& status) {
    const Greeting& greeting = message.greeting;
    Reply reply{.calling = status.calling, .call_key = status.call_key};
    const std::vector<std::string> sources = sources_for(greeting);
    for (std::size_t at = 0; at < sources.size(); ++at) {
        Verdict& verdict = reply.verdicts.emplace_back(seat(greeting, greeting.devices[at], sources[at], arrival_s));
        if (verdict.admitted) verdict.words = state_of(sources[at], status);
    }
    for (const Packet& packet : message.packets) reply.acknowledged = std::max(reply.acknowledged, packet.sequence);
    if (std::ranges::none_of(reply.verdicts, &Verdict::admitted)) return reply;

    Clock& clock = clocks_[greeting.session];
    clock.heard_s = arrival_s;
    clock.arrivals.add(greeting.sent_s, arrival_s);
    if (greeting.round_trip_s > 0) {
        clock.round_trip_s = std::min(greeting.round_trip_s, clock.round_trip_s.value_or(longest_round_trip_s));
    }
    for (Packet& packet : message.packets) {
        if (reply.verdicts[packet.device].admitted) deliver(packet, sources[packet.device], kind_of(greeting), clock);
    }
    return reply;
}

std::uint64_t Senders::call_reports(const std::string& source) const {
    const auto found = seats_.find(source);
    return found != seats_.end() ? found->second.call_reports : 0;
}

void Senders::tick(double now_s) {
    for (auto& [source, seat] : seats_) {
        if (!seat.heard_s || now_s - *seat.heard_s < patience_s) continue;
        if (seat.sound != nullptr || seat.video != nullptr)
            seat.condition.set(false, seat.sender + " has fallen silent");
    }
    std::erase_if(seats_, [&](const auto& each) {
        const Seat& seat = each.second;
        const bool is_in_room = seat.sound != nullptr || seat.video != nullptr || rig_.find(each.first) != nullptr;
        return !is_in_room && now_s - seat.heard_s.value_or(0) > patience_s;
    });
    std::erase_if(clocks_, [&](const auto& each) { return now_s - each.second.heard_s > memory_s; });
}

}  // namespace fieldloom::clients::rig
