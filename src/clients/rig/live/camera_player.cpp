#include "fieldloom/clients/rig/live/camera_player.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/room/live/intake.hpp"

namespace fieldloom::clients::rig {
namespace {

using room::CameraStream;
using room::KeptPacket;

constexpr double longest_lead_s = 0.1;

const KeptPacket* find_packet(const CameraStream& stream, std::int64_t number) {
    const auto& packets = stream.packets();
    const std::int64_t index = packets.empty() ? -1 : number - packets.front().number;
    return index >= 0 && index < std::ssize(packets) ? &packets[index] : nullptr;
}

}  // namespace

bool CameraPlayer::advance(const CameraStream& stream, double room_s) {
    wanted_ = nullptr;
    bool is_predicted = false;
    for (const KeptPacket& kept : stream.packets()) {
        is_predicted |= !kept.packet.key;
        const double lead_s = kept.room_time_s - room_s;
        if (lead_s < -room::longest_picture_hold_s || lead_s > longest_lead_s) continue;
        if (wanted_ == nullptr || std::abs(lead_s) < std::abs(wanted_->room_time_s - room_s)) wanted_ = &kept;
    }
    // Catching up from a key frame would stall the program at a cut.
    if (wanted_ != nullptr && is_predicted) decode(stream);
    return wanted_ != nullptr && (!is_predicted || decoded_) &&
           (decoder_ || !format_ || format_ != wanted_->packet.format);
}

void CameraPlayer::send(const CameraStream& stream, const KeptPacket& kept) {
    if (kept.packet.format != format_) {
        format_ = kept.packet.format;
        decoder_.reset();
        decoded_.reset();
        awaits_key_ = true;
        try {
            decoder_ = codecs().open_decoder(*format_);
        } catch (const core::Failure& failure) {
            if (!std::exchange(has_warned_, true)) {
                core::log(core::Severity::warning, fmt::format("{} has no picture: {}", stream.id(), failure.what()));
            }
        }
    }
    awaits_key_ &= !kept.packet.key;
    if (decoder_ && !awaits_key_) decoder_->send(kept.packet.bytes, kept.number);
}

void CameraPlayer::decode(const CameraStream& stream) {
    const auto& packets = stream.packets();
    if (next_number_ < packets.front().number) {
        next_number_ = packets.front().number;
        awaits_key_ = true;
    }
    for (std::int64_t number = wanted_->number; number > next_number_; --number) {
        if (!find_packet(stream, number)->packet.key) continue;
        if (decoder_) decoder_->restart();
        next_number_ = number;
    }
    const auto has_arrived = [&] {
        const KeptPacket* shown = decoded_ ? find_packet(stream, *decoded_) : nullptr;
        return shown != nullptr && shown->packet.epoch == wanted_->packet.epoch &&
               shown->packet.device_time_s >= wanted_->packet.device_time_s;
    };
    constexpr std::int64_t deepest_reordering = 16;
    while (!has_arrived()) {
        if (const auto picture = decoder_ ? decoder_->next() : std::nullopt) {
            decoded_ = picture->number;
            fitted_.clear();
        } else if (const KeptPacket* kept = find_packet(stream, next_number_);
                   kept != nullptr && next_number_ <= wanted_->number + deepest_reordering) {
            send(stream, *kept);
            ++next_number_;
        } else {
            return;
        }
    }
}

Pixels CameraPlayer::picture(const CameraStream& stream, evidence::Extent size) {
    if (wanted_ == nullptr) return nullptr;
    decode(stream);
    if (!decoded_ || !decoder_) return nullptr;
    if (const auto known = std::ranges::find(fitted_, size, &Fitted::size); known != fitted_.end())
        return known->pixels;
    auto pixels = std::make_shared<std::vector<std::uint8_t>>(std::size_t{3} * size.width * size.height / 2);
    try {
        decoder_->fit(static_cast<int>(size.width), static_cast<int>(size.height), *pixels);
    } catch (const core::Failure&) {
        return nullptr;  // One camera's odd frame must not end the show.
    }
    return fitted_.emplace_back(Fitted{size, std::move(pixels)}).pixels;
}

}  // namespace fieldloom::clients::rig
