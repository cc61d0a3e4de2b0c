#include "fieldloom/clients/rig/remote/packets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/text.hpp"
#include "fieldloom/room/live/rig.hpp"

namespace fieldloom::clients::rig {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view signature = "FLN";
constexpr std::uint8_t format = 1;
constexpr double furthest_s = 1e10;
constexpr std::int64_t furthest_frame = std::int64_t{1} << 50;
constexpr float loudest_sample = 1000;
constexpr int largest_side = 8192;

void require(bool holds, std::string_view what) {
    if (!holds) throw core::BadInput(fmt::format("the message {}", what));
}

class Writer {
public:
    template <class... Fields>
    void operator()(Fields&... fields) {
        (put(fields), ...);
    }
    template <class Item>
    void count(const std::vector<Item>& items) {
        put(static_cast<std::uint8_t>(items.size()));
    }

    std::string bytes;

private:
    template <class Number>
    void put(const Number& number) {
        bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    }
    void put(const std::string& text) {
        const std::string_view fitting = core::utf8_start(text, UINT8_MAX);
        put(static_cast<std::uint8_t>(fitting.size()));
        bytes += fitting;
    }
    template <class Number>
    void put(const std::vector<Number>& rest) {
        bytes.append(reinterpret_cast<const char*>(rest.data()), rest.size() * sizeof(Number));
    }
};

/// Nothing is read but through take().
class Reader {
public:
    explicit Reader(std::string_view bytes) : bytes_(bytes) {}

    std::string_view take(std::size_t size) {
        require(size <= bytes_.size(), "is cut short");
        bytes_.remove_prefix(size);
        return {bytes_.data() - size, size};
    }
    bool is_done() const { return bytes_.empty(); }

    template <class... Fields>
    void operator()(Fields&... fields) {
        (get(fields), ...);
    }
    template <class Item>
    void count(std::vector<Item>& items) {
        items.resize(next<std::uint8_t>());
        require(items.size() <= most_sender_devices, "names too many devices");
    }
    template <class Number>
    Number next() {
        Number number{};
        std::memcpy(&number, take(sizeof number).data(), sizeof number);
        return number;
    }

private:
    template <class Integer>
    void get(Integer& integer) {
        integer = next<Integer>();
    }
    void get(bool& flag) { flag = next<std::uint8_t>() != 0; }
    void get(double& number) {
        number = next<double>();
        require(std::abs(number) <= furthest_s, "holds a time that cannot be");
    }
    void get(std::string& text) {
        const std::string_view given = take(next<std::uint8_t>());
        require(core::is_utf8(given), "holds text that is not UTF-8");
        text = core::printable(given);
    }
    template <class Number>
    void get(std::vector<Number>& rest) {
        require(!is_done() && bytes_.size() % sizeof(Number) == 0, "holds a packet of the wrong size");
        rest.resize(bytes_.size() / sizeof(Number));
        const std::string_view given = take(bytes_.size());
        std::memcpy(rest.data(), given.data(), given.size());
    }

    std::string_view bytes_;
};

// Each layout is stated once, for reading and writing alike.
void lay_out(auto& io, Greeting& greeting) {
    io(greeting.is_phone, greeting.session, greeting.sent_s, greeting.round_trip_s, greeting.name);
    io.count(greeting.devices);
    for (SenderDevice& device : greeting.devices) io(device.id, device.is_camera, device.connected, device.words);
}

void lay_out(auto& io, SoundPacket& sound) {
    io(sound.frame, sound.captured_s, sound.sample_rate, sound.channels, sound.muted, sound.interleaved);
}

void lay_out(auto& io, PicturePacket& picture) {
    io(picture.device_s, picture.captured_s, picture.width, picture.height, picture.pixel_format, picture.bytes);
}

void lay_out(auto& io, CallPacket& call) {
    io(call.heard_s, call.call_s, call.significance);
}

void lay_out(auto& io, Packet& packet) {
    io(packet.sequence, packet.device, packet.epoch);
    std::visit([&](auto& content) { lay_out(io, content); }, packet.content);
}

void lay_out(auto& io, Reply& reply) {
    io(reply.acknowledged, reply.calling, reply.call_key);
    io.count(reply.verdicts);
    for (Verdict& verdict : reply.verdicts) io(verdict.admitted, verdict.source, verdict.words);
}

std::string with_signature(auto& opening) {
    Writer writer{std::string(signature) + static_cast<char>(format)};
    lay_out(writer, opening);
    return std::move(writer.bytes);
}

Reader past_signature(std::string_view bytes) {
    Reader reader(bytes);
    require(reader.take(signature.size()) == signature, "is not Fieldloom's");
    require(reader.next<std::uint8_t>() == format, "is in another format; use the same version on both sides");
    return reader;
}

void check(const SoundPacket& sound) {
    require(sound.sample_rate >= room::lowest_sample_rate && sound.sample_rate <= room::highest_sample_rate,
            "has a sample rate out of range");
    require(sound.channels >= 1 && sound.channels <= room::most_channels, "has too many channels, or none");
    require(sound.interleaved.size() % sound.channels == 0, "ends within a frame");
    require(sound.frame > -furthest_frame && sound.frame < furthest_frame, "holds a count that cannot be");
}

void check(const PicturePacket& picture) {
    require(std::min(picture.width, picture.height) > 0 && std::max(picture.width, picture.height) <= largest_side,
            "has a picture's size out of range");
}

Packet decode_packet(Reader reader) {
    Packet packet;
    const auto kind = reader.next<std::uint8_t>();
    require(kind < std::variant_size_v<decltype(packet.content)>, "holds an unknown kind of packet");
    if (kind == 1) packet.content = PicturePacket();
    if (kind == 2) packet.content = CallPacket();
    lay_out(reader, packet);
    require(reader.is_done(), "holds a packet of the wrong size");
    if (const auto* picture = std::get_if<PicturePacket>(&packet.content)) check(*picture);
    if (auto* sound = std::get_if<SoundPacket>(&packet.content)) {
        check(*sound);
        std::ranges::replace_if(
            sound->interleaved, [](float sample) { return !(std::abs(sample) <= loudest_sample); }, 0.0F);
    }
    return packet;
}

}  // namespace

std::string encode(Greeting greeting) {
    return with_signature(greeting);
}

std::string encode(Reply reply) {
    return with_signature(reply);
}

std::string encode(Packet packet) {
    std::uint32_t size = 0;
    auto kind = static_cast<std::uint8_t>(packet.content.index());
    Writer writer;
    writer(size, kind);
    lay_out(writer, packet);
    size = writer.bytes.size() - sizeof size;
    std::memcpy(writer.bytes.data(), &size, sizeof size);
    return std::move(writer.bytes);
}

Message decode_message(std::string_view bytes) {
    Reader reader = past_signature(bytes);
    Message message;
    lay_out(reader, message.greeting);
    require(!message.greeting.is_phone || message.greeting.devices.size() == 1, "must name one device of a phone");
    while (!reader.is_done()) {
        require(message.packets.size() < most_packets, "holds too many packets");
        message.packets.push_back(decode_packet(Reader(reader.take(reader.next<std::uint32_t>()))));
        require(message.packets.back().device < message.greeting.devices.size(), "holds a packet of no device");
    }
    return message;
}

Reply decode_reply(std::string_view bytes) {
    Reader reader = past_signature(bytes);
    Reply reply;
    lay_out(reader, reply);
    return reply;
}

}  // namespace fieldloom::clients::rig
