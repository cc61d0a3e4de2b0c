#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "fieldloom/bus/mapping.hpp"
#include "fieldloom/bus/own_buses_test.hpp"
#include "fieldloom/core/allocations_test.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::bus {
namespace {

constexpr double far_future_s = 1e9;

Consumer make_watcher() {
    return {default_name, [](const Catalogue&) { return Request{0, Fallback::chosen}; }};
}

std::span<const std::uint32_t> words_of(const Claim& claim) {
    SlotMemory& memory = *claim.memory;
    if (!memory.opened) memory.opened = map_memory(memory.descriptor, memory.message.bytes, Access::read);
    return {static_cast<const std::uint32_t*>(memory.opened.get()), memory.message.bytes / 4};
}

class Bus : public OwnBuses {
protected:
    void attach(Consumer& consumer) {
        const std::size_t before = attached_to(producer);
        ASSERT_TRUE(comes_true([&] { return consumer.attend(), attached_to(producer) > before; }));
    }

    void publish(double time_s, Size size = {4, 4}) {
        publish_word(producer, Transport::shared_memory, ++published, time_s, size);
    }

    static std::optional<Claim> claim(Consumer& consumer, double time_s = far_future_s) {
        consumer.attend();
        return consumer.claim(time_s);
    }

    std::int64_t depth() { return producer.receipt()["rings"].item(0)["depth"].integer(); }

    Producer producer{{.sounds = {{"one"}, {"mix", SoundKind::mix, 2}}}, std::nullopt};
    std::uint32_t published = 0;
};

TEST_F(Bus, TheRingHasTwoMoreSlotsThanConsumersAndNoHeldSlotIsTouched) {
    std::deque<Consumer> consumers;
    std::vector<Claim> held;
    for (std::int64_t count = 1; count <= most_watchers; ++count) {
        attach(consumers.emplace_back(make_watcher()));
        publish(0);
        held.push_back(claim(consumers.back()).value());
        for (int more = 0; more < 20; ++more) publish(0);
        EXPECT_EQ(depth(), count + 2);
    }
    EXPECT_EQ(producer.receipt()["rings"].item(0)["producer_fence"].integer(), published) << "none was dropped";
    for (std::size_t i = 0; i < held.size(); ++i) {
        EXPECT_EQ(words_of(held[i]).back(), held[i].frame);
        EXPECT_TRUE(consumers[i].release(held[i]));
        EXPECT_EQ(producer.receipt()["consumers"].item(i)["consumer_fence"].integer(), held[i].frame);
    }
    Consumer one_too_many = make_watcher();
    EXPECT_TRUE(comes_true([&] { return one_too_many.attend(), producer.receipt()["refused"].integer() > 0; }));

    for (std::int64_t left = most_watchers - 1; left >= 0; --left) {
        consumers.pop_back();
        ASSERT_TRUE(comes_true([&] { return std::cmp_equal(attached_to(producer), left); }));
        for (int more = 0; more < 2; ++more) publish(0);
        EXPECT_EQ(depth(), left == 0 ? 0 : left + 2);
    }
    EXPECT_FALSE(producer.is_watched(0));
}

TEST_F(Bus, ASlotHeldForASecondIsRevoked) {
    Consumer consumer = make_watcher();
    attach(consumer);
    for (const double held_s : {0.99, 1.0, 0.5}) {
        publish(0);
        const Claim held = claim(consumer).value();
        publish(10);
        publish(10 + held_s);
        EXPECT_EQ(consumer.release(held), held_s < 1) << held_s;
    }
    const core::Value counts = producer.receipt()["consumers"].item(0);
    EXPECT_EQ(counts["revoked"].integer(), 1);
    EXPECT_EQ(counts["discarded"].integer(), 1);
    EXPECT_EQ(counts["copied"].integer(), 2);
}

TEST_F(Bus, APictureWaitsUntilItIsDueButNeverBehindMoreThanOne) {
    Consumer consumer = make_watcher();
    attach(consumer);
    producer.keep_time(0, 100);
    for (const double room_s : {0.0, 1.0, 2.0}) publish(room_s);
    for (const auto& [time_s, frame] : {std::pair{100.5, 2}, {101.5, 0}, {102.0, 3}, {103.0, 0}}) {
        const std::optional<Claim> held = claim(consumer, time_s);
        EXPECT_EQ(held ? held->frame : 0, frame) << time_s;
        if (held) consumer.release(*held);
    }
}

TEST_F(Bus, RacingConsumersGetOnlyWholePicturesInOrderThroughChangesOfSize) {
    std::deque<Consumer> consumers;
    for (int count = 0; count < 3; ++count) attach(consumers.emplace_back(make_watcher()));
    std::atomic<int> working = 3;
    std::deque<std::jthread> threads;
    for (Consumer& consumer : consumers) {
        threads.emplace_back([&] {
            for (std::uint64_t copies = 0, last = 0; copies < 60; std::this_thread::yield()) {
                const std::optional<Claim> held = claim(consumer);
                if (!held) continue;
                const std::span<const std::uint32_t> words = words_of(*held);
                std::this_thread::yield();
                EXPECT_EQ(std::ranges::count(words, held->frame), std::ssize(words));
                EXPECT_GT(held->frame, std::exchange(last, held->frame));
                copies += consumer.release(*held) ? 1 : 0;
            }
            --working;
        });
    }
    for (; working > 0; usleep(1)) publish(0, {64 + published / 50 % 3, 64});
}

TEST_F(Bus, SoundKeepsItsRoomTimeThroughGapsOverlapsAndJumps) {
    Consumer consumer = make_watcher();
    attach(consumer);
    const Catalogue& catalogue = consumer.attachment()->catalogue;
    std::mt19937 random(1);
    std::vector<float> block;
    std::array<float, 3000> read{};
    std::map<std::int64_t, float> truth;
    std::int64_t end = -1000;
    for (int turn = 1; turn < 600; ++turn) {
        const bool jumps = turn % 250 == 0;
        const std::int64_t first = end + (jumps ? (turn - 400) * 10000 : std::int64_t(random() % 200) - 100);
        if (jumps) truth.clear();
        block.assign(2 * (200 + random() % 1000), static_cast<float>(turn));
        for (end = first; end < first + std::ssize(block) / 2; ++end) {
            block[2 * (end - first)] = -1;
            if (truth.empty() || end > truth.rbegin()->first) truth[end] = static_cast<float>(turn);
        }
        const std::size_t allocated = allocations;
        producer.play(1, first, block);
        EXPECT_EQ(catalogue.read(1, 1, end - 2000, read).end, end);
        EXPECT_EQ(allocations, allocated);
        truth.erase(truth.begin(), truth.lower_bound(end - 2000));
        std::array<float, 3000> expected{};
        for (const auto& [frame, value] : truth) expected.at(frame - (end - 2000)) = value;
        ASSERT_EQ(read, expected) << turn;
    }
    catalogue.read(1, 1, end - 200000, read);
    EXPECT_EQ(std::ranges::max(read), 0) << "what the ring has forgotten";
}

TEST_F(Bus, WhatIsAddedLaterReachesAConsumerWithoutABreak) {
    Consumer consumer = make_watcher();
    attach(consumer);
    publish(0);
    const Claim held = claim(consumer).value();
    producer.add_camera("phone");
    producer.play(producer.add_sound({"guest"}).value(), 7, std::array{0.5F});
    consumer.attend();
    const Catalogue& catalogue = consumer.attachment()->catalogue;
    EXPECT_EQ(catalogue.setup().cameras, std::vector<std::string>{"phone"});
    EXPECT_EQ(key_of(catalogue.setup().sounds.at(2)), "stem/guest");
    std::array<float, 2> samples{};
    catalogue.read(2, 0, 6, samples);
    EXPECT_EQ(samples, (std::array{0.0F, 0.5F}));
    EXPECT_TRUE(consumer.release(held));
}

TEST_F(Bus, ANameThatIsTakenOrMalformedAndAnOpenFolderAreRefused) {
    EXPECT_THROW(Producer({}, std::nullopt), core::BadInput);
    EXPECT_THROW(Producer({"../up"}, std::nullopt), core::BadInput);
    EXPECT_NO_THROW(Producer({"second"}, std::nullopt));
    ASSERT_TRUE(connect_to(default_name));
    chmod(folder_path().c_str(), 0755);
    EXPECT_THROW(Producer({"second"}, std::nullopt), core::Failure);
    EXPECT_FALSE(connect_to(default_name));
}

TEST_F(Bus, AConsumerThatAsksForNonsenseIsRefused) {
    const core::Descriptor unsealed(memfd_create("seat", 0));
    ASSERT_EQ(ftruncate(unsealed.get(), sizeof(Seat)), 0);
    const std::array<std::function<bool(const core::Descriptor&)>, 4> requests{
        [&](const core::Descriptor& line) { return send(line, Request{1}, make_memory(sizeof(Seat))); },
        [&](const core::Descriptor& line) { return send(line, Request{0}, make_memory(8)); },
        [&](const core::Descriptor& line) { return send(line, Request{0}, unsealed); },
        [&](const core::Descriptor& line) { return send(line, Welcome{}, make_memory(sizeof(Seat))); }};
    std::int64_t refused = 0;
    for (const auto& request : requests) {
        const core::Descriptor line = connect_to(default_name);
        ASSERT_TRUE(request(line));
        ++refused;
        ASSERT_TRUE(comes_true([&] { return producer.receipt()["refused"].integer() == refused; })) << refused;
    }
    EXPECT_EQ(attached_to(producer), 0);
}

/// A producer's part, played by the test so that it can be played wrongly.
class FaultyProducer : public OwnBuses {
protected:
    static constexpr std::size_t bytes = place_of_sound(most_sounds, 1024);

    FaultyProducer() {
        mkdir(folder_path().c_str(), 0700);
        listener = listen_in(open_folder(), default_name);
        mend();
    }

    void mend() {
        std::memset(static_cast<void*>(directory.get()), 0, sizeof(Directory));
        directory->sample_rate = 48000;
        directory->ring_frames = 1024;
        directory->sound_count = directory->sounds[0].channels = 1;
    }

    Consumer greet(Welcome welcome = {}) {
        Consumer consumer = make_watcher();
        consumer.attend();
        line = core::Descriptor(accept(listener.get(), nullptr, nullptr));
        EXPECT_TRUE(send(line, welcome, memory));
        consumer.attend();
        return consumer;
    }

    core::Descriptor listener;
    core::Descriptor line;
    core::Descriptor memory = make_memory(bytes);
    std::shared_ptr<Directory> directory =
        std::static_pointer_cast<Directory>(map_memory(memory, bytes, Access::write));
};

TEST_F(FaultyProducer, EverySizeInTheDirectoryIsChecked) {
    ASSERT_TRUE(greet().attachment());
    const std::vector<std::pair<void*, std::uint32_t>> faults{
        {&directory->sample_rate, 0},         {&directory->sample_rate, 1 << 30},
        {&directory->ring_frames, 0},         {&directory->ring_frames, 1000},
        {&directory->ring_frames, 2048},      {&directory->ring_frames, 1U << 31},
        {&directory->sound_count, 2},         {&directory->sound_count, most_sounds + 1},
        {&directory->camera_count, 1U << 31}, {&directory->sounds[0].channels, 0},
        {&directory->sounds[0].kind, 3},      {&directory->sounds[0].channels, UINT32_MAX}};
    for (const auto& [field, value] : faults) {
        std::memcpy(field, &value, sizeof value);
        const Consumer consumer = greet();
        EXPECT_FALSE(consumer.attachment()) << value;
        EXPECT_NE(consumer.problem().find("makes no sense"), std::string::npos);
        mend();
    }
    EXPECT_NE(greet({format + 1}).problem().find("another version"), std::string::npos);
    memory = core::Descriptor(memfd_create("can shrink", 0));
    ASSERT_EQ(pwrite(memory.get(), directory.get(), bytes, 0), bytes);
    EXPECT_FALSE(greet().attachment());
}

TEST_F(FaultyProducer, EverySizeAndIndexOfASlotIsChecked) {
    const std::vector<SlotMessage> messages{{0, 1, {4, 4}, 64},        {most_slots, 1, {4, 4}, 64},
                                            {0, 0, {4, 4}, 64},        {0, 1, {0, 4}, 64},
                                            {0, 1, {4, 4}, 63},        {0, 1, {4, 4}, UINT64_MAX},
                                            {0, 1, {1U << 31, 2}, 64}, {0, 1, {most_side + 1, 1}, 1 << 20}};
    for (const SlotMessage& message : messages) {
        Consumer consumer = greet();
        send(line, message, make_memory(64));
        consumer.attend();
        EXPECT_EQ(consumer.attachment() != nullptr, &message == &messages.front()) << &message - messages.data();
    }
}

TEST_F(FaultyProducer, NothingWrittenLaterLeadsAConsumerAstray) {
    Consumer consumer = greet();
    const Catalogue catalogue = consumer.attachment()->catalogue;
    std::mt19937_64 random(2);
    std::vector<float> samples(5000);
    for (int turn = 0; turn < 100; ++turn) {
        std::generate_n(reinterpret_cast<std::uint64_t*>(directory.get()), place_of_sound(1, 1024) / 8,
                        [&] { return random(); });
        catalogue.read(0, 0, static_cast<std::int64_t>(random() >> 20), samples);
        EXPECT_TRUE(std::isfinite(std::accumulate(samples.begin(), samples.end(), 0.0F)));
        EXPECT_FALSE(catalogue.clock());
        EXPECT_FALSE(consumer.claim(0));
    }
    consumer.attend();
    EXPECT_FALSE(consumer.attachment());
}

TEST(RoomClock, ASlowFrameMovesNothingAndALastingChangeOfDelayIsFollowed) {
    RoomClock clock;
    for (int frame = 0; frame < 60 * 60; ++frame) {
        const double room_s = frame / 60.0;
        const double delay_s = (frame == 0 ? 0.4 : frame % 97 == 0 ? 0.015 : 0) + (room_s < 30 ? 0.005 : 0.305);
        clock.observe(room_s, 100 + room_s + delay_s);
        if (room_s > 2 && (room_s < 30 || room_s > 33)) {
            ASSERT_NEAR(clock.line().due_at(room_s) - 100 - room_s, room_s < 30 ? 0.005 : 0.305, 0.003) << room_s;
        }
    }
}

}  // namespace
}  // namespace fieldloom::bus
