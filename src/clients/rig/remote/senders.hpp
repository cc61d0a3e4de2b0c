#pragma once

#include <map>

#include "fieldloom/audio/live/timestamp_fit.hpp"
#include "fieldloom/clients/rig/inputs/keeper.hpp"
#include "fieldloom/clients/rig/remote/packets.hpp"
#include "fieldloom/room/live/status.hpp"

namespace fieldloom::clients::rig {

/// The room's end of nodes and phones. It gives each of their devices a source, and turns their timestamps into the
/// host's from when their messages arrive: what a sender says of the time moves nothing but its own sources.
class Senders {
public:
    Senders(const room::Rig& rig, room::Intake& intake);

    Reply hear(Message message, double arrival_s, const room::Status& status);
    /// Reports those that have fallen silent.
    void tick(double now_s);
    /// How many calls that source has decoded by itself.
    std::uint64_t call_reports(const std::string& source) const;

private:
    /// A source, and who sends it.
    struct Seat {
        explicit Seat(Condition of) : condition(std::move(of)) {}

        Condition condition;
        std::string sender;
        std::uint64_t session = 0;
        std::optional<double> heard_s;
        std::uint32_t first_epoch = 0;
        std::uint32_t epoch = 0;
        std::uint64_t call_reports = 0;
        bool has_no_place = false;  ///< The room has all the guests that it can take.
        room::SoundInlet* sound = nullptr;
        room::VideoInlet* video = nullptr;
        std::shared_ptr<const room::VideoFormat> format;
    };

    struct Clock {
        audio::TimestampFit arrivals{2};
        std::optional<double> round_trip_s;  ///< The shortest.
        double heard_s = 0;

        double host_s(double sender_s) const;
    };

    std::vector<std::string> sources_for(const Greeting& greeting) const;
    Verdict seat(const Greeting& greeting, const SenderDevice& device, const std::string& source, double now_s);
    void deliver(Packet& packet, const std::string& source, room::SourceKind kind, const Clock& clock);

    room::Rig rig_;
    room::Intake& intake_;
    std::map<std::string, Seat> seats_;
    std::map<std::uint64_t, Clock> clocks_;  ///< By session.
};

}  // namespace fieldloom::clients::rig
