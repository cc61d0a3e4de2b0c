#include "fieldloom/bus/consumer.hpp"

#include <algorithm>

#include "fieldloom/bus/mapping.hpp"

namespace fieldloom::bus {
namespace {

constexpr double retry_s = 0.1;
constexpr std::uint64_t most_padding_bytes = 64 << 20;

bool is_sound(const SlotMessage& message) {
    const Size size = message.size;
    return message.slot < most_slots && message.serial != 0 && std::min(size.width, size.height) > 0 &&
           std::max(size.width, size.height) <= most_side && message.bytes >= size.bytes() &&
           message.bytes <= 2 * size.bytes() + most_padding_bytes;
}

}  // namespace

void Consumer::attend() {
    if (!socket_) {
        if (now_s() < next_try_s_) return;
        socket_ = connect_to(bus_);
        if (!socket_) {
            problem_.clear();
            next_try_s_ = now_s() + retry_s;
            return;
        }
    }
    Heard heard = Heard::message;
    // Bounded, so that a producer that never stops talking cannot keep this thread.
    for (std::uint32_t count = 0; heard == Heard::message && count <= most_slots; ++count) {
        heard = attachment_ ? hear_slot() : greet();
    }
    if (attachment_ && !attachment_->catalogue.is_current()) {
        if (std::optional<Catalogue> longer = attachment_->catalogue.renewed()) {
            attachment_ =
                std::make_shared<Attachment>(Attachment{*std::move(longer), attachment_->request, attachment_->seat});
        } else {
            heard = Heard::nonsense;
        }
    }
    if (heard == Heard::nonsense) {
        problem_ = "What is on the bus '" + bus_ + "' makes no sense to this plugin. Run 'fieldloom doctor'.";
    }
    if (heard == Heard::nonsense || heard == Heard::hang_up) detach();
    for (std::size_t slot = 0; slot < most_slots; ++slot) {
        if (slots_[slot] && slots_[slot]->message.serial != ring().slots[slot].serial) slots_[slot].reset();
    }
}

void Consumer::detach() {
    slots_ = {};
    attachment_.reset();
    socket_ = core::Descriptor();
    last_claimed_ = 0;
    next_try_s_ = now_s() + retry_s;
}

std::string Consumer::problem() const {
    if (!is_valid_name(bus_)) return std::string("A bus's name has ") + name_rule + ".";
    return problem_.empty() ? "Waiting for Fieldloom on the bus '" + bus_ + "'. Start it with --obs." : problem_;
}

Heard Consumer::greet() {
    Welcome welcome;
    core::Descriptor directory;
    if (const Heard heard = receive(socket_, welcome, directory); heard != Heard::message) return heard;
    if (welcome.format != format) {
        problem_ = "This plugin is from another version of Fieldloom. Run 'fieldloom doctor --install-obs-plugin'.";
        return Heard::hang_up;
    }
    std::optional<Catalogue> catalogue = Catalogue::open(directory);
    if (!catalogue) return Heard::nonsense;
    problem_.clear();
    const std::optional<Request> request = choose_(*catalogue);
    if (!request) return Heard::hang_up;
    const core::Descriptor memory = make_memory(sizeof(Seat));
    auto seat = std::static_pointer_cast<Seat>(map_memory(memory, sizeof(Seat), Access::write));
    if (!seat || !send(socket_, *request, memory)) return Heard::hang_up;
    attachment_ = std::make_shared<Attachment>(Attachment{*std::move(catalogue), *request, std::move(seat)});
    return Heard::message;
}

Heard Consumer::hear_slot() {
    SlotMemory memory;
    if (const Heard heard = receive(socket_, memory.message, memory.descriptor); heard != Heard::message) return heard;
    if (attachment_->request.feed == no_feed || !is_sound(memory.message)) return Heard::nonsense;
    const std::size_t slot = memory.message.slot;
    slots_[slot] = std::make_shared<SlotMemory>(std::move(memory));
    return Heard::message;
}

const SharedRing& Consumer::ring() const {
    return attachment_->catalogue.ring(attachment_->request.feed, attachment_->request.transport());
}

std::optional<Claim> Consumer::claim(double time_s) {
    if (!attachment_) return std::nullopt;
    const auto& slots = ring().slots;
    const auto slot_of = [&](std::uint64_t frame) {
        return std::ranges::find_if(slots, [&](const SharedSlot& slot) { return slot.frame == frame; });
    };
    std::uint64_t frame = ring().produced;
    const SharedSlot* slot = slot_of(frame);
    if (slot != slots.end() && slot->due_s > time_s) slot = slot_of(--frame);
    if (frame <= last_claimed_ || slot == slots.end()) return std::nullopt;
    const std::shared_ptr<SlotMemory>& memory = slots_[slot - slots.begin()];
    if (!memory) return std::nullopt;

    // Dekker's handshake: each side writes its own word and then reads the other's, so one of them sees the other.
    Seat& seat = *attachment_->seat;
    seat.claimed = last_claimed_ = frame;
    if (slot->frame == frame && slot->serial == memory->message.serial) {
        return Claim{frame, slot->offered_s, memory, attachment_};
    }
    seat.consumed = frame;
    return std::nullopt;
}

bool Consumer::release(const Claim& claim) {
    if (!attachment_ || claim.attachment->seat != attachment_->seat) return false;
    std::atomic_thread_fence(std::memory_order_acquire);
    const bool is_whole = ring().slots[claim.memory->message.slot].frame == claim.frame;
    Seat& seat = *attachment_->seat;
    seat.consumed = claim.frame;
    ++(is_whole ? seat.copied : seat.discarded);
    if (is_whole) {
        const double delay_s = now_s() - claim.offered_s;
        seat.total_delay_s += delay_s;
        seat.worst_delay_s = std::max<double>(seat.worst_delay_s, delay_s);
    }
    return is_whole;
}

}  // namespace fieldloom::bus
