#include "fieldloom/clients/rig/codecs/feeds.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/clients/rig/inputs/keeper.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/media/feed.hpp"
#include "fieldloom/net/address.hpp"

namespace fieldloom::clients::rig {
namespace {

void check(const room::RigSource& source) {
    const std::string host = media::FeedAddress{source.url, source.file}.host();
    if (!source.url.starts_with("srt://")) return;
    const std::string_view passphrase = net::query_value(source.url, "passphrase");
    if (passphrase.empty() && net::query_value(source.url, "mode") == "listener" && !net::is_loopback(host)) {
        throw core::BadInput(
            fmt::format("{}: {} is not loopback, so listening there needs '&passphrase=...'", source.name, host));
    }
    if (!passphrase.empty() && (passphrase.size() < 10 || passphrase.size() > 79)) {
        throw core::BadInput(fmt::format("{}: SRT takes a passphrase of 10 to 79 characters", source.name));
    }
}

void keep_receiving(const std::stop_token& stop, const room::RigSource& source, room::Intake& intake) {
    // The query may hold a passphrase.
    const std::string where =
        source.url.empty() ? source.file.filename().string() : source.url.substr(0, source.url.find('?'));
    Condition condition(intake, source.name);
    condition.set(false, where + ": waiting for a sender");
    std::uint32_t first_epoch = 0;
    std::uint32_t epoch = 0;
    std::uint64_t sequence = 0;
    std::shared_ptr<const room::VideoFormat> format;
    room::SoundInlet* sound_inlet = nullptr;
    room::VideoInlet* video_inlet = nullptr;

    const auto on_open = [&](const media::PacketFormat* picture) {
        first_epoch = ++epoch;
        condition.set(true, where);
        if (picture == nullptr) return;
        format = to_video_format(*picture);
        video_inlet = intake.open_video(source.name, source.kind);
    };
    const auto on_sound = [&](const media::LiveSound& sound) {
        if (!room::source_may_have(sound.channels, sound.sample_rate)) {
            condition.set(false,
                          fmt::format("{} has {} channel{} at {} Hz, and {}", where, sound.channels,
                                      sound.channels == 1 ? "" : "s", sound.sample_rate, room::what_a_source_may_have));
            return;
        }
        condition.set(true, where);
        if (sound_inlet == nullptr) sound_inlet = intake.open_sound(source.name, source.kind, sound.channels);
        epoch = std::max(epoch, first_epoch + sound.epoch);
        sound_inlet->push({.device_frame = sound.frame,
                           .epoch = first_epoch + sound.epoch,
                           .sample_rate = sound.sample_rate,
                           .channels = sound.channels,
                           .sequence = sequence++,
                           .arrival_s = room::host_time_s()},
                          sound.interleaved);
    };
    const auto on_picture = [&](const media::LivePicture& picture) {
        epoch = std::max(epoch, first_epoch + picture.epoch);
        video_inlet->push(to_video_packet(picture, format, first_epoch));
    };
    const media::FeedHandlers handlers{on_open, on_sound, on_picture};
    do {
        try {
            const std::string why = media::receive_feed({source.url, source.file}, handlers, stop);
            if (!stop.stop_requested()) condition.set(false, fmt::format("{}: {}", where, why));
        } catch (const core::Failure& problem) {  // Its SDP file has changed.
            condition.set(false, problem.what());
        }
    } while (rest(stop, 0.2));
}

struct Feeds : room::Input {
    ~Feeds() override {
        for (std::jthread& thread : threads) thread.request_stop();  // Each takes up to a tenth of a second.
    }

    std::vector<std::jthread> threads;
};

}  // namespace

std::unique_ptr<room::Input> receive_feeds(const room::Rig& rig, room::Intake& intake) {
    auto feeds = std::make_unique<Feeds>();
    for (const room::RigSource& source : rig.sources) {
        if (source.kind != room::SourceKind::stream) continue;
        check(source);
        feeds->threads.emplace_back(keep_receiving, source, std::ref(intake));
    }
    return feeds;
}

}  // namespace fieldloom::clients::rig
