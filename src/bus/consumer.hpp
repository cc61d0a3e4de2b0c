#pragma once

#include <functional>

#include "fieldloom/bus/catalogue.hpp"
#include "fieldloom/bus/socket.hpp"

namespace fieldloom::bus {

/// What a consumer shares with one producer. It stays readable after the producer has gone.
struct Attachment {
    Catalogue catalogue;
    Request request;
    std::shared_ptr<Seat> seat;
};

/// The memory of one slot, whose size has been checked.
struct SlotMemory {
    SlotMessage message;
    core::Descriptor descriptor{-1};
    std::shared_ptr<void> opened;  ///< The caller's mapping or import of it, which is dropped with it.
};

/// A held slot, which the producer leaves alone for `longest_hold_s`.
struct Claim {
    std::uint64_t frame = 0;
    double offered_s = 0;
    std::shared_ptr<SlotMemory> memory;
    std::shared_ptr<const Attachment> attachment;
};

/// Stays attached to whichever producer has a bus, without ever waiting for it. One thread at a time.
class Consumer {
public:
    /// Says what to ask of a producer that was found. Nothing means to try again later.
    using Chooser = std::function<std::optional<Request>(const Catalogue&)>;

    Consumer(std::string bus, Chooser choose) : bus_(std::move(bus)), choose_(std::move(choose)) {}

    /// Looks for a producer, hears it, or notices that it has gone. Call it often.
    void attend();
    /// A moment later, attend() attaches anew.
    void detach();

    /// Null while there is no producer. One with a longer catalogue and the same seat may take its place.
    const std::shared_ptr<const Attachment>& attachment() const { return attachment_; }
    /// Why there is none, for the user.
    std::string problem() const;

    /// Holds the picture to show at that time, unless it was claimed before: the newest if it is due, or else the one
    /// before. Following the clock, rather than the arrivals, keeps an even cadence. Release one before the next.
    std::optional<Claim> claim(double time_s);
    /// Once nothing reads the slot any more. False if it was revoked or its producer has gone: then discard the copy.
    bool release(const Claim& claim);

private:
    Heard greet();
    Heard hear_slot();
    const SharedRing& ring() const;

    std::string bus_;
    Chooser choose_;
    core::Descriptor socket_;
    double next_try_s_ = 0;
    std::string problem_;
    std::shared_ptr<const Attachment> attachment_;
    std::array<std::shared_ptr<SlotMemory>, most_slots> slots_;
    std::uint64_t last_claimed_ = 0;
};

}  // namespace fieldloom::bus
