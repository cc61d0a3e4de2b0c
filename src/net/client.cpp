#include "fieldloom/net/client.hpp"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <chrono>
#include <utility>

#include "fieldloom/core/error.hpp"

namespace fieldloom::net {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t longest_answer = 65536;
constexpr std::chrono::seconds patience{4};

std::string curl_pin(std::string_view pin) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    std::size_t size = 0;
    if (OPENSSL_hexstr2buf_ex(digest.data(), digest.size(), &size, std::string(pin).c_str(), 0) != 1 ||
        size != digest.size()) {
        throw core::BadInput("the address needs 'pin=' and 64 hexadecimal digits; copy all of what the room prints");
    }
    std::array<unsigned char, 2 * SHA256_DIGEST_LENGTH> text{};
    EVP_EncodeBlock(text.data(), digest.data(), digest.size());
    return std::string("sha256//") + reinterpret_cast<const char*>(text.data());
}

}  // namespace

struct Client::State {
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, curl_slist_free_all};
    std::unique_ptr<CURL, void (*)(CURL*)> curl{curl_easy_init(), curl_easy_cleanup};
    std::function<bool()> is_cancelled;
    std::string received;
    curl_off_t moved = 0;
    Clock::time_point moved_at;

    static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* opaque) {
        std::string& received = static_cast<State*>(opaque)->received;
        received.append(bytes, count);
        return received.size() <= longest_answer ? count : 0;
    }

    static int should_give_up(void* opaque, curl_off_t /*total*/, curl_off_t down, curl_off_t /*total*/,
                              curl_off_t up) {
        auto& state = *static_cast<State*>(opaque);
        if (std::exchange(state.moved, down + up) != down + up) state.moved_at = Clock::now();
        return state.is_cancelled() || Clock::now() - state.moved_at > patience ? 1 : 0;
    }
};

Client::Client(const std::string& url, std::string_view pin, std::function<bool()> is_cancelled)
    : state_(std::make_unique<State>()) {
    state_->is_cancelled = std::move(is_cancelled);
    state_->headers.reset(
        curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/octet-stream"), "Expect:"));
    CURL* curl = state_->curl.get();
    curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "https");
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_PINNEDPUBLICKEY, curl_pin(pin).c_str());
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);  // The pin is checked even so.
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, state_->headers.get());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, State::receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, state_.get());
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, State::should_give_up);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, state_.get());
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

Client::~Client() = default;

Client::Answer Client::post(std::string_view body) {
    CURL* curl = state_->curl.get();
    state_->received.clear();
    state_->moved_at = Clock::now();
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data());
    const CURLcode result = curl_easy_perform(curl);
    if (result == CURLE_ABORTED_BY_CALLBACK) return {.body = "it does not answer"};
    if (result != CURLE_OK) {
        return {.body = curl_easy_strerror(result), .wrong_key = result == CURLE_SSL_PINNEDPUBKEYNOTMATCH};
    }
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return {.status = static_cast<int>(status), .body = std::move(state_->received)};
}

}  // namespace fieldloom::net
