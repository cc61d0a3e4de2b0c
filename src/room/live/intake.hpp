#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fieldloom/room/camera_stream.hpp"
#include "fieldloom/room/live/queue.hpp"
#include "fieldloom/room/live/rig.hpp"

/// How inputs hand over what they capture. Host time is CLOCK_MONOTONIC in seconds, or a simulated clock.
namespace fieldloom::room {

double host_time_s();

enum class InputStatus {
    present,
    muted,  ///< The device says so. Its counter runs on, and the samples are not used.
};

/// Describes consecutive frames from one device.
struct SoundBlock {
    /// The device's own count at the first frame. A jump forwards is a gap of just that length. Blocks may come
    /// late, twice or out of order: the count sorts them out.
    std::int64_t device_frame = 0;
    /// Change it whenever the count starts anew, as after replugging. A change of rate implies it.
    std::uint32_t epoch = 0;
    int sample_rate = 48000;  ///< Nominal.
    int channels = 1;
    std::uint64_t sequence = 0;
    double arrival_s = 0;  ///< Host time.
    /// The host time of the first frame, if a driver or an exchange of timestamps tells it.
    std::optional<double> captured_s;
    InputStatus status = InputStatus::present;
    int frames = 0;  ///< push() sets it.
};

/// Carries one source's sound from one thread at a time to one other. Nothing in it waits or allocates.
class SoundInlet {
public:
    static constexpr std::size_t longest_block = 8192;  ///< In samples. Longer ones come out in pieces.

    /// It holds `seconds` of that many channels at 48 kHz.
    explicit SoundInlet(int channels, double seconds = 2);

    /// False if it is full or the format is past the limits. What is dropped becomes a gap.
    bool push(SoundBlock block, std::span<const float> interleaved) noexcept;
    /// The samples last until the next call. Empty if there is no block.
    std::span<const float> pop(SoundBlock& block) noexcept;

    std::uint64_t dropped_blocks() const { return dropped_.load(std::memory_order_relaxed); }

private:
    Queue<SoundBlock> blocks_;
    Queue<float> samples_;
    std::vector<float> popped_;
    std::atomic<std::uint64_t> dropped_ = 0;
};

/// A camera that sends no picture for longer than this has stopped.
constexpr double longest_picture_hold_s = 1.05;

/// Carries one camera's packets from one thread at a time to one other, in the order of decoding.
using VideoInlet = Queue<VideoPacket>;

/// What takes the inputs: the engine, `calibrate` or a node. Any thread may call but a real-time one.
class Intake {
public:
    virtual ~Intake() = default;

    /// The inlet of the source with that name, which lasts as long as the intake. Opening it again, as when a
    /// device returns, gives the same one. A name that is not in the rig joins as a new source of that kind, under
    /// to_source_name(). Null if the rig has no room for it, admits no guests, or has the name for another kind.
    virtual SoundInlet* open_sound(std::string_view name, SourceKind kind, int channels) = 0;
    virtual VideoInlet* open_video(std::string_view name, SourceKind kind) = 0;

    /// Says how a source is reached or why it is not, such as "PipeWire alsa_input.usb-0" or "unplugged".
    virtual void describe(std::string_view name, bool connected, std::string_view words) = 0;

    /// A node or a phone decoded the call of `call_s`, on the loudspeaker's clock, at `heard_s` on its own in that
    /// epoch. It is evidence for that source's place, and moves nothing else.
    virtual void report_call(std::string_view /*name*/, std::uint32_t /*epoch*/, double /*heard_s*/, double /*call_s*/,
                             double /*significance*/) {}
};

/// Fills mono samples for loudspeaker `index` of the rig, at the rig's rate, from that device's own count
/// `device_frame` on. They leave it at about host time `played_s`. Called on the device's real-time thread.
using LoudspeakerFeed =
    std::function<void(std::size_t index, std::int64_t device_frame, double played_s, std::span<float> samples)>;

/// Feeds an intake from threads of its own for as long as it lives.
class Input {
public:
    virtual ~Input() = default;
};

/// An input with no clock or thread of its own, which can therefore run faster than real time.
class PacedInput {
public:
    virtual ~PacedInput() = default;
    /// Hands over all that has arrived by that host time. False once there will be no more.
    virtual bool advance_to(double host_s) = 0;
};

}  // namespace fieldloom::room
