#include "fieldloom/clients/rig/remote/packets.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <set>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::clients::rig {
namespace {

struct Sample {
    Message message;
    std::string bytes;
    std::set<std::size_t> ends;  ///< Of the greeting and of each packet.
};

Sample make_sample(std::mt19937& random) {
    Sample sample;
    Greeting& greeting = sample.message.greeting;
    greeting = {.session = random(), .sent_s = random() * 1e-3, .round_trip_s = 0.01, .name = "Živý počítač"};
    greeting.devices.resize(1 + random() % 3, {"mic@1", random() % 2 == 0, random() % 2 == 0, "A microphone"});
    sample.bytes = encode(greeting);
    sample.ends.insert(sample.bytes.size());
    for (std::uint64_t sequence = 1; sequence <= 4; ++sequence) {
        Packet packet{sequence, static_cast<std::uint8_t>(random() % greeting.devices.size()), 3, CallPacket{1, 2, 3}};
        const auto channels = static_cast<std::uint8_t>(1 + random() % 3);
        if (random() % 2 == 0) {
            packet.content =
                SoundPacket{-5, 1.5, 44100, channels, true, std::vector(channels * (1 + random() % 4), 0.25F)};
        } else if (random() % 2 == 0) {
            packet.content = PicturePacket{1, 2, 4, 2, "nv12", std::vector<std::uint8_t>(12, 7)};
        }
        sample.bytes += encode(packet);
        sample.ends.insert(sample.bytes.size());
        sample.message.packets.push_back(std::move(packet));
    }
    return sample;
}

/// From memory of just that size, so that a sanitizer sees any read past it.
std::optional<Message> read(std::string_view bytes) {
    const std::vector<char> exact(bytes.begin(), bytes.end());
    try {
        return decode_message({exact.data(), exact.size()});
    } catch (const core::BadInput&) {
        return std::nullopt;
    }
}

TEST(Packets, AMessageComesBackWholeAndCannotEndWithinAPacket) {
    std::mt19937 random(1);
    for (int round = 0; round < 20; ++round) {
        const Sample sample = make_sample(random);
        const Message message = decode_message(sample.bytes);
        ASSERT_TRUE(message.greeting == sample.message.greeting && message.packets == sample.message.packets);
        for (std::size_t size = 0; size < sample.bytes.size(); ++size) {
            ASSERT_EQ(read(sample.bytes.substr(0, size)).has_value(), sample.ends.contains(size)) << size;
        }
    }
}

TEST(Packets, DamageIsRefusedOrLeavesEveryValueInRange) {
    std::mt19937 random(2);
    int refused = 0;
    constexpr int rounds = 20000;
    for (int round = 0; round < rounds; ++round) {
        std::string bytes = make_sample(random).bytes;
        for (auto left = 1 + random() % 3; left > 0; --left) {
            const std::size_t at = random() % bytes.size();
            const auto value = static_cast<char>(std::array<unsigned long, 3>{0, 255, random()}[random() % 3]);
            bytes.replace(at, random() % 8 == 0 ? random() % 4 : 2, 2, value);
        }
        const auto message = read(bytes);
        refused += message ? 0 : 1;
        if (!message) continue;
        ASSERT_TRUE(core::is_utf8(message->greeting.name) && std::isfinite(message->greeting.sent_s));
        std::size_t held = 0;
        for (const Packet& packet : message->packets) {
            ASSERT_LT(packet.device, message->greeting.devices.size());
            if (const auto* picture = std::get_if<PicturePacket>(&packet.content)) {
                ASSERT_TRUE(picture->width >= 1 && picture->width <= 8192 && !picture->bytes.empty());
                held += picture->bytes.size();
            } else if (const auto* sound = std::get_if<SoundPacket>(&packet.content)) {
                ASSERT_TRUE(sound->channels >= 1 && sound->channels <= 32 && std::isfinite(sound->captured_s));
                ASSERT_TRUE(sound->sample_rate >= 8000 && sound->sample_rate <= 192000);
                ASSERT_EQ(sound->interleaved.size() % sound->channels, 0);
                ASSERT_TRUE(
                    std::ranges::all_of(sound->interleaved, [](float sample) { return std::isfinite(sample); }));
                held += sizeof(float) * sound->interleaved.size();
            }
        }
        ASSERT_LT(held, bytes.size());
    }
    EXPECT_GT(refused, rounds / 4);
    EXPECT_LT(refused, rounds * 9 / 10);
}

TEST(Packets, LongTextIsCutBetweenCharacters) {
    std::string name;
    for (int letter = 0; letter < 200; ++letter) name += "ž";
    EXPECT_EQ(decode_message(encode(Greeting{.name = name})).greeting.name, name.substr(0, 254));
}

}  // namespace
}  // namespace fieldloom::clients::rig
