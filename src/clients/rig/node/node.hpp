#pragma once

#include <deque>
#include <mutex>

#include "fieldloom/clients/rig/remote/packets.hpp"
#include "fieldloom/room/live/intake.hpp"

namespace fieldloom::clients::rig {

/// Takes this machine's devices as a room would, and keeps their packets until the room has acknowledged them.
/// Its sender's clock is the host's. Any thread may call.
class Node : public room::Intake {
public:
    /// `sources` are the devices, in order.
    Node(std::string name, const std::vector<room::RigSource>& sources);

    room::SoundInlet* open_sound(std::string_view name, room::SourceKind kind, int channels) override;
    room::VideoInlet* open_video(std::string_view name, room::SourceKind kind) override;
    void describe(std::string_view name, bool connected, std::string_view words) override;

    /// Packs what the devices have brought, and forgets what is too old to be of use. Call it often.
    void collect();
    /// While the room calls, decodes the last seconds of each device and reports what is new. One thread at a time.
    void listen_for_calls();

    /// The oldest packets that the room lacks; a message with none is a sign of life.
    std::string next_message();
    bool has_packets();
    void take_reply(const Reply& reply, double round_trip_s);

private:
    struct Lane {
        std::string source;
        std::unique_ptr<room::SoundInlet> sound;
        std::unique_ptr<room::VideoInlet> video;
        room::SoundBlock recent_block;  ///< The format of `recent`, and its first frame.
        std::vector<float> recent;      ///< Mono, with no gap.
        double reported_call_s = -1;
    };
    struct Waiting {
        std::uint64_t sequence = 0;
        double since_s = 0;
        bool is_picture = false;
        std::string bytes;
    };

    std::size_t place_of(std::string_view source) const;
    void enqueue(std::size_t device, std::uint32_t epoch, decltype(Packet::content) content);
    void remember(Lane& lane, const room::SoundBlock& block, std::span<const float> interleaved) const;

    std::mutex mutex_;
    Greeting greeting_;
    std::vector<Lane> lanes_;
    std::deque<Waiting> waiting_;
    std::uint64_t sequence_ = 0;
    std::optional<std::uint32_t> call_key_;
};

}  // namespace fieldloom::clients::rig
