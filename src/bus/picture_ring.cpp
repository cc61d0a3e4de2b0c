#include "fieldloom/bus/picture_ring.hpp"

#include <algorithm>
#include <numeric>

#include "fieldloom/bus/socket.hpp"

namespace fieldloom::bus {
namespace {

/// 0 for none.
std::uint64_t frame_held_by(const Peer& peer) {
    const std::uint64_t claimed = peer.seat->claimed;
    return claimed > peer.seat->consumed ? claimed : 0;
}

bool is_held(std::uint64_t frame, PictureRing::Watchers watchers) {
    return frame != 0 && std::ranges::any_of(watchers, [&](const Peer* peer) {
               return frame_held_by(*peer) == frame && !(peer->is_revoked && peer->held_frame == frame);
           });
}

}  // namespace

void PictureRing::revoke_old_holds(Watchers watchers, double time_s) {
    for (Peer* peer : watchers) {
        const std::uint64_t frame = frame_held_by(*peer);
        if (std::exchange(peer->held_frame, frame) != frame) {
            peer->held_since_s = time_s;
            peer->is_revoked = false;
        } else if (frame != 0 && !peer->is_revoked && time_s - peer->held_since_s >= longest_hold_s) {
            peer->is_revoked = true;
            ++peer->revocations;
            // That its slot is empty tells the consumer to discard the copy.
            const auto slot = std::ranges::find(slots_, frame, &Slot::frame);
            if (slot != slots_.end()) try_to_empty(slot - slots_.begin(), watchers);
        }
    }
}

bool PictureRing::try_to_empty(std::size_t slot, Watchers watchers) {
    const std::uint64_t frame = slots_[slot].frame;
    if (is_held(frame, watchers)) return false;
    // The other half of the handshake in Consumer::claim().
    shared_.slots[slot].frame = 0;
    if (is_held(frame, watchers)) {
        shared_.slots[slot].frame = frame;
        return false;
    }
    slots_[slot].frame = 0;
    return true;
}

std::optional<std::size_t> PictureRing::take(Watchers watchers, double time_s) {
    revoke_old_holds(watchers, time_s);
    const std::size_t wanted = watchers.empty() ? 0 : watchers.size() + spare_slots;
    const auto is_newest = [&](std::size_t slot) { return produced_ != 0 && slots_[slot].frame == produced_; };
    while (depth_ > wanted && (wanted == 0 || !is_newest(depth_ - 1)) && try_to_empty(depth_ - 1, watchers)) {
        shared_.slots[--depth_].serial = 0;
        slots_[depth_] = {};
    }
    depth_ = std::max(depth_, wanted);

    std::array<std::size_t, most_slots> order{};
    const std::span oldest_first = std::span(order).first(wanted);
    std::iota(oldest_first.begin(), oldest_first.end(), 0);
    std::ranges::stable_sort(oldest_first, {}, [&](std::size_t slot) { return slots_[slot].frame; });
    for (const std::size_t slot : oldest_first) {
        if (!is_newest(slot) && try_to_empty(slot, watchers)) return slot;
    }
    return std::nullopt;
}

void* PictureRing::surface(std::size_t slot, Size size) const {
    return slots_[slot].message.size == size ? slots_[slot].canvas.surface.get() : nullptr;
}

void PictureRing::furnish(std::size_t slot, Size size, Canvas canvas) {
    const SlotMessage message{slot, ++serials_, size, canvas.bytes};
    slots_[slot] = {std::move(canvas), message};
    shared_.slots[slot].serial = message.serial;
}

void PictureRing::commit(std::size_t slot, Watchers watchers, double due_s, double offered_s) {
    Slot& own = slots_[slot];
    for (Peer* peer : watchers) {
        // One that has too much unread hears of the slot when it is next used.
        if (peer->told[slot] != own.message.serial && send(peer->socket, own.message, own.canvas.descriptor)) {
            peer->told[slot] = own.message.serial;
        }
    }
    size_ = own.message.size;
    SharedSlot& shared = shared_.slots[slot];
    shared.due_s = due_s;
    shared.offered_s = offered_s;
    shared.frame = own.frame = ++produced_;
    shared_.produced = produced_;
}

}  // namespace fieldloom::bus
