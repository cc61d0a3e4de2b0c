#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// What nodes and phones send, and what the room answers. docs/devices.md gives the bytes.
namespace fieldloom::clients::rig {

constexpr std::size_t longest_message = std::size_t{16} << 20;
constexpr std::size_t most_sender_devices = 32;
constexpr std::size_t most_packets = 4096;  ///< Of one message.

struct SenderDevice {
    std::string id;
    bool is_camera = false;  ///< It has no sound.
    bool connected = true;
    std::string words;  ///< What it is, or why it is away.

    bool operator==(const SenderDevice&) const = default;
};

/// Opens every message, so that the room needs nothing that came before.
struct Greeting {
    bool is_phone = false;
    std::uint64_t session = 0;  ///< Random. Another one means that the sender's clock and counts started anew.
    double sent_s = 0;          ///< On the sender's own clock.
    double round_trip_s = 0;    ///< Of its latest message. 0 before the first.
    std::string name;
    std::vector<SenderDevice> devices;

    bool operator==(const Greeting&) const = default;
};

struct SoundPacket {
    std::int64_t frame = 0;  ///< The device's count at the first.
    double captured_s = 0;   ///< On the sender's own clock.
    std::uint32_t sample_rate = 48000;
    std::uint8_t channels = 1;
    bool muted = false;
    std::vector<float> interleaved;

    bool operator==(const SoundPacket&) const = default;
};

struct PicturePacket {
    double device_s = 0;  ///< As room::VideoPacket has it.
    double captured_s = 0;
    std::uint16_t width = 0;
    std::uint16_t height = 0;
    std::string pixel_format;  ///< FFmpeg's name. Empty for a JPEG.
    std::vector<std::uint8_t> bytes;

    bool operator==(const PicturePacket&) const = default;
};

/// A call that the sender decoded, as audio::HeardCall has it.
struct CallPacket {
    double heard_s = 0;  ///< The device's count over its rate.
    double call_s = 0;
    double significance = 0;

    bool operator==(const CallPacket&) const = default;
};

struct Packet {
    std::uint64_t sequence = 0;  ///< From 1, over all of a session's packets.
    std::uint8_t device = 0;     ///< Its place in the greeting.
    std::uint32_t epoch = 0;     ///< Rises when the device's count starts anew.
    std::variant<SoundPacket, PicturePacket, CallPacket> content;

    bool operator==(const Packet&) const = default;
};

struct Message {
    Greeting greeting;
    std::vector<Packet> packets;
};

struct Verdict {
    bool admitted = false;
    std::string source;  ///< The device's name in the room.
    std::string words;   ///< What holds it on the timeline, or why it is refused.

    bool operator==(const Verdict&) const = default;
};

struct Reply {
    std::uint64_t acknowledged = 0;  ///< The highest sequence number of the message.
    bool calling = false;
    std::uint32_t call_key = 0;
    std::vector<Verdict> verdicts;  ///< One for each device.
};

/// A message is a greeting and then any packets. Text is cut at 255 bytes.
std::string encode(Greeting greeting);
std::string encode(Packet packet);
std::string encode(Reply reply);

/// These throw core::BadInput unless every size, count and number is in range and every text is UTF-8.
Message decode_message(std::string_view bytes);
Reply decode_reply(std::string_view bytes);

}  // namespace fieldloom::clients::rig
