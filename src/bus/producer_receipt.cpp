#include <algorithm>

#include "fieldloom/bus/catalogue.hpp"
#include "fieldloom/bus/plugin_place.hpp"
#include "fieldloom/bus/producer.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::bus {
namespace {

using core::Value;

const char* word_for(Transport transport) {
    return transport == Transport::shared_image ? "shared-image" : "shared-memory";
}

/// The file that a consumer has loaded, or else the one that OBS would.
Value find_plugin(const Value::List& consumers) {
    const auto loaded = std::find_if(consumers.rbegin(), consumers.rend(),
                                     [](const Value& each) { return each["plugin"] != Value(""); });
    const bool is_loaded = loaded != consumers.rend();
    const std::filesystem::path installed = plugin_under(obs_config_folder());
    std::error_code ignored;
    const bool is_found = is_loaded || is_regular_file(installed, ignored);
    const Value path = is_loaded ? (*loaded)["plugin"] : is_found ? core::printable(installed.native()) : Value();
    return Value::Map{{"found", is_found}, {"loaded", is_loaded}, {"path", path}};
}

}  // namespace

std::string Producer::name_of(std::uint32_t feed) const {
    return feed == 0 ? "program" : "camera/" + core::printable(setup_.cameras[feed - 1]);
}

Value Producer::describe_peer(const Peer& peer) const {
    const Seat& seat = *peer.seat;
    Value result = Value::Map{{"application", core::printable(peer.request.application.string())},
                              {"plugin", core::printable(peer.request.plugin.string())},
                              {"process", peer.process},
                              {"attached", static_cast<bool>(peer.socket)}};
    if (peer.request.feed == no_feed) {
        Value::Map sounds;
        for (std::size_t i = 0; i < setup_.sounds.size(); ++i) {
            if (seat.played_frames[i] == 0) continue;
            sounds[core::printable(key_of(setup_.sounds[i]))] = Value::Map{
                {"played_frames", seat.played_frames[i].load()}, {"late_frames", seat.late_frames[i].load()}};
        }
        result.set("takes", "sound");
        result.set("sounds", std::move(sounds));
        result.set("sample_rate", seat.sample_rate.load());
        result.set("jumps", seat.jumps.load());
        return result;
    }
    const std::uint64_t copied = seat.copied;
    result.set("takes", name_of(peer.request.feed));
    result.set("transport", word_for(peer.request.transport()));
    result.set("fallback", peer.request.fallback == Fallback::none ? Value() : describe(peer.request.fallback));
    result.set("consumer_fence", seat.consumed.load());
    result.set("copied", copied);
    result.set("discarded", seat.discarded.load());
    result.set("revoked", peer.revocations);
    result.set("mean_delay_ms", copied == 0 ? Value() : 1000 * seat.total_delay_s / static_cast<double>(copied));
    result.set("worst_delay_ms", copied == 0 ? Value() : 1000 * seat.worst_delay_s);
    return result;
}

Value Producer::receipt() {
    std::unique_lock lock(doorway_->mutex);
    Value::List consumers;
    for (const std::list<Peer>* peers : {&doorway_->departed, &doorway_->peers}) {
        for (const Peer& peer : *peers) {
            if (peer.seat) consumers.push_back(describe_peer(peer));
        }
    }
    Value::List rings;
    for (std::uint32_t feed = 0; feed <= setup_.cameras.size(); ++feed) {
        for (const Transport transport : transports) {
            const PictureRing& each = ring(feed, transport);
            if (each.produced() == 0) continue;
            rings.emplace_back(Value::Map{{"picture", name_of(feed)},
                                          {"transport", word_for(transport)},
                                          {"width", each.size().width},
                                          {"height", each.size().height},
                                          {"depth", each.depth()},
                                          {"producer_fence", each.produced()}});
        }
    }
    Value result = Value::Map{{"bus", setup_.name},
                              {"rings", std::move(rings)},
                              {"refused", doorway_->refused},
                              {"clock", Value::Map{{"drift_ppm", clock_.drift_ppm()}, {"steps", clock_.steps()}}}};
    Value::Map sounds;
    for (std::size_t i = 0; i < setup_.sounds.size(); ++i) {
        sounds[core::printable(key_of(setup_.sounds[i]))] =
            Value::Map{{"channels", setup_.sounds[i].channels}, {"published_frames", sounds_[i]->written_frames()}};
    }
    lock.unlock();
    result.set("sounds", std::move(sounds));
    result.set("plugin", find_plugin(consumers));
    result.set("consumers", std::move(consumers));
    return result;
}

}  // namespace fieldloom::bus
