#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/state_store.hpp"

namespace fieldloom::core {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

Schema body() {
    return {"body", 1, {{"label", ""}, {"size", 1.0, 0.5, 2}, {"position", Value::List{0.0, 0.0}}}, 2};
}

TEST(ReplaceFile, LeavesNoDraftWhenItFails) {
    const fs::path taken = fs::path(testing::TempDir()) / ("folder-" + std::to_string(std::random_device()()));
    fs::create_directory(taken);
    EXPECT_THROW(replace_file(taken, "text"), Failure);
    EXPECT_FALSE(fs::remove(taken.string() + ".new"));
    fs::remove(taken);
}

TEST(MessagePack, MatchesTheSpecificationsExample) {
    const std::string bytes = "\x82\xA7"s + "compact\xC3\xA6" + "schema" + '\0';
    const Value value = Value::Map{{"compact", true}, {"schema", 0}};
    EXPECT_EQ(to_message_pack(value), bytes);
    EXPECT_EQ(from_message_pack(bytes), value);
}

TEST(MessagePack, RefusesWhatIsCutShortOverlongTooDeepOrNotText) {
    for (const std::string& bytes : {""s, "\x92\x01"s, "\x01\x01"s, "\xDD\xFF\xFF\xFF\xFF"s, "\xA2\xC0\x80"s,
                                     "\xA3\xED\xA0\x80"s, "\x81\x01\x01"s, std::string(1'000'000, '\x91')}) {
        EXPECT_THROW(from_message_pack(bytes), BadInput);
    }
    EXPECT_EQ(from_message_pack(to_message_pack("å水🐟")).text(), "å水🐟");
}

TEST(MessagePack, RandomDamageIsReadOrRefused) {
    Documents documents;
    documents.declare(body());
    documents.put("body/a", {{"label", "first"}, {"size", 1.1}});
    std::mt19937 random(4);
    int refused = 0;
    for (int trial = 0; trial < 5000; ++trial) {
        std::string bytes = to_message_pack(documents.all());
        bytes[random() % bytes.size()] = static_cast<char>(random());
        try {
            const std::string again = to_message_pack(from_message_pack(bytes));
            EXPECT_EQ(to_message_pack(from_message_pack(again)), again);
        } catch (const BadInput&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 1000);
}

TEST(Documents, ABadPutChangesNothing) {
    Documents documents;
    documents.declare(body());
    documents.put("body/a", {{"size", 2}});
    documents.put("body/b", {});
    const Value::Map before = documents.all();
    for (const Value::Map& fields : std::vector<Value::Map>{{{"label", "x"}, {"size", 2.1}},
                                                            {{"size", NAN}},
                                                            {{"size", "big"}},
                                                            {{"colour", 1}},
                                                            {{"label", "\xFF"}},
                                                            {{"position", Value::List{1.0}}}}) {
        EXPECT_THROW(documents.put("body/a", fields), BadInput);
    }
    EXPECT_THROW(documents.put("body/third", {}), BadInput);
    EXPECT_THROW(documents.put("boat/a", {}), BadInput);
    EXPECT_EQ(documents.all(), before);
}

TEST(Documents, ANewSchemaAddsFieldsAndKeepsThoseItDoesNotKnow) {
    Documents documents({{"body/a", Value::Map{{"type", "body"}, {"version", 1}, {"size", 9}, {"fins", 4}}},
                         {"boat", Value::Map{{"type", "boat"}}}});
    Schema second = body();
    second.version = 2;
    documents.declare(second);
    const Value expected = Value::Map{{"type", "body"}, {"version", 2}, {"size", 2.0},
                                      {"fins", 4},      {"label", ""},  {"position", Value::List{0.0, 0.0}}};
    EXPECT_EQ(documents["body/a"], expected);
    EXPECT_EQ(documents["boat"]["type"].text(), "boat");
}

TEST(Documents, ANarrowerRangeClampsWholeNumbersAndListsToo) {
    const Value::Map saved{{"many", 50}, {"few", -50}, {"place", Value::List{-70.0, 3.5, 70.0}}, {"now_whole", 50.5}};
    Documents documents({{"reef", saved}});
    documents.declare({.type = "reef",
                       .fields = {{"many", 1, 0, 9.5},
                                  {"few", 1, -2.5, 9},
                                  {"place", Value::List{0.0, 0.0, 0.0}, -10, 10},
                                  {"now_whole", 1, 0, 9}}});
    EXPECT_EQ(documents["reef"]["many"], Value(9));
    EXPECT_EQ(documents["reef"]["few"], Value(-2));
    EXPECT_EQ(documents["reef"]["place"], Value(Value::List{-10.0, 3.5, 10.0}));
    EXPECT_EQ(documents["reef"]["now_whole"], Value(1));
}

class Store : public testing::Test {
protected:
    void SetUp() override {
        StateStore store(path);
        Documents documents;
        documents.declare(body());
        documents.put("body/a", {{"label", "kept"}});
        store.close(documents);
    }
    void TearDown() override { fs::remove_all(path.parent_path()); }

    fs::path path = fs::temp_directory_path() / ("fieldloom-state-" + std::to_string(getpid())) / "s.msgpack";
};

TEST_F(Store, ResumesAndCountsItsSaves) {
    StateStore store(path);
    store.close(Documents(store.resumed()));
    EXPECT_EQ(read_state(path)["generation"].integer(), 2);
    EXPECT_EQ(read_state(path)["documents"]["body/a"]["label"].text(), "kept");
}

TEST_F(Store, KeepsEachDamagedFileAndUsesTheGoodCopy) {
    for (const std::string number : {"1", "2"}) {
        replace_file(path, "junk " + number);
        EXPECT_EQ(StateStore(path).resumed().at("body/a")["label"].text(), "kept");
        EXPECT_EQ(read_file(path.string() + ".damaged-" + number), "junk " + number);
        EXPECT_NO_THROW(read_state(path));
    }
}

TEST_F(Store, ARemovedFileIsAFreshStart) {
    fs::remove(path);
    EXPECT_TRUE(StateStore(path).resumed().empty());
}

TEST_F(Store, RefusesAFileInUseOrFromALaterVersion) {
    {
        const StateStore first(path);
        EXPECT_THROW(StateStore{path}, BadInput);
    }
    const std::string later = to_message_pack(Value::Map{{"format", 2}});
    replace_file(path, later);
    EXPECT_THROW(StateStore{path}, BadInput);
    EXPECT_EQ(read_file(path), later);
}

}  // namespace
}  // namespace fieldloom::core
