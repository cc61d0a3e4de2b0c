#include "fieldloom/net/server.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>

#include "fieldloom/core/files.hpp"
#include "fieldloom/net/address.hpp"
#include "fieldloom/net/admission.hpp"
#include "fieldloom/net/client.hpp"

namespace fieldloom::net {
namespace {

namespace fs = std::filesystem;

class Https : public testing::Test {
protected:
    ~Https() override { fs::remove_all(folder); }

    const fs::path folder = fs::path(testing::TempDir()) / ("fieldloom-identity-" + std::to_string(getpid()));
    const Identity identity = load_identity(folder);
};

TEST_F(Https, AnIdentityLastsAndIsTheUsersAlone) {
    const Identity again = load_identity(folder);
    EXPECT_EQ(again.token, identity.token);
    EXPECT_EQ(again.certificate, identity.certificate);
    EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
    for (const auto& file : fs::directory_iterator(folder)) {
        EXPECT_EQ(file.status().permissions(), fs::perms::owner_read | fs::perms::owner_write) << file;
    }
}

TEST_F(Https, ADamagedCertificateIsMadeAgainWithTheSameKey) {
    core::replace_file(folder / "certificate.pem", identity.certificate.substr(0, 200));
    core::replace_file(folder / "token", "");
    const Identity mended = load_identity(folder);
    EXPECT_NE(mended.certificate, identity.certificate);
    EXPECT_EQ(mended.pin, identity.pin);
    EXPECT_EQ(mended.token.size(), 32);
    EXPECT_NE(mended.token, identity.token);
}

TEST_F(Https, APostNeedsTheTokenThePinAndABodyWithinTheLimit) {
    std::atomic<int> heard = 0;
    Server server({.token = identity.token,
                   .identity = identity,
                   .longest_message = 300'000,
                   .on_tick = [] {},
                   .on_request =
                       [&](const Request& request) {
                           ++heard;
                           return Response{.body = std::string(request.path) + std::to_string(request.body.size())};
                       }});
    server.start();
    const auto client = [&](const std::string& token, const std::string& pin) {
        return Client("https://" + authority("127.0.0.1", server.port()) + "/size?a=1&token=" + token, pin,
                      [] { return false; });
    };
    EXPECT_EQ(client("", identity.pin).post("").status, 401);
    EXPECT_EQ(client(identity.token + "0", identity.pin).post("").status, 401);
    EXPECT_TRUE(client(identity.token, std::string(64, '0')).post("").wrong_key);
    EXPECT_NE(client(identity.token, identity.pin).post(std::string(300'001, 'x')).status, 200);
    EXPECT_EQ(heard, 0);
    Client friendly = client(identity.token, identity.pin);
    for (const int size : {0, 1, 300'000, 7}) {
        EXPECT_EQ(friendly.post(std::string(size, 'x')).body, "/size" + std::to_string(size));
    }
}

// The addresses here are only text. Nothing connects to them.
TEST(Admission, AnotherMachineNeedsEncryptionAndAPlainPageMustBeOurOwn) {
    const ServerSetup setup{.token = "secret", .identity = Identity()};
    Visit visit{.peer_address = "192.0.2.7", .own_address = "192.0.2.1", .own_port = 8473, .target = "/?token=secret"};
    EXPECT_EQ(refusal_of(visit, setup), 403);
    visit.is_encrypted = true;
    EXPECT_EQ(refusal_of(visit, setup), std::nullopt);
    visit.target = "/?token=secreT";
    EXPECT_EQ(refusal_of(visit, setup), 401);

    visit = {"::1", "::1", 8473, false, "/?token=secret", "page.example:8473", "http://page.example:8473"};
    EXPECT_EQ(refusal_of(visit, setup), 403);
    for (const char* own : {"http://[::1]:8473", "http://localhost:8473"}) {
        visit.origin = own;
        EXPECT_EQ(refusal_of(visit, setup), std::nullopt) << own;
    }
}

TEST(Address, OnlyTheMachineItselfIsLoopback) {
    for (const char* host : {"127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1", "localhost"}) {
        EXPECT_TRUE(is_loopback(host)) << host;
    }
    for (const char* host : {"", "0.0.0.0", "::", "192.0.2.127", "::ffff:192.0.2.1", "127.0.0.1.page.example"}) {
        EXPECT_FALSE(is_loopback(host)) << host;
    }
}

}  // namespace
}  // namespace fieldloom::net
