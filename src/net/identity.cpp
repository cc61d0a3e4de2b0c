#include "fieldloom/net/identity.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/x509v3.h>
#include <sys/file.h>

#include <array>
#include <memory>
#include <span>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"

namespace fieldloom::net {
namespace {

namespace fs = std::filesystem;

struct Deleter {
    void operator()(BIO* text) const { BIO_free(text); }
    void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
    void operator()(X509* certificate) const { X509_free(certificate); }
    void operator()(X509_EXTENSION* extension) const { X509_EXTENSION_free(extension); }
};
template <class T>
using Owned = std::unique_ptr<T, Deleter>;

constexpr long day_s = 24 * 3600;
constexpr long life_s = 820 * day_s;  // Apple's systems refuse a certificate that lasts over 825 days.
constexpr std::size_t token_bytes = 16;

void require(bool done) {
    if (!done) throw core::Failure("OpenSSL could not make the server's key and certificate");
}

std::string to_hex(std::span<const unsigned char> bytes) {
    std::string text;
    for (const unsigned char byte : bytes) text += fmt::format("{:02x}", byte);
    return text;
}

Owned<BIO> reading(const std::string& text) {
    return Owned<BIO>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

template <class Write>
std::string written_by(Write write) {
    const Owned<BIO> memory(BIO_new(BIO_s_mem()));
    require(write(memory.get()) > 0);
    char* text = nullptr;
    const long size = BIO_get_mem_data(memory.get(), &text);
    return {text, static_cast<std::size_t>(size)};
}

std::string make_token() {
    std::array<unsigned char, token_bytes> bytes{};
    require(RAND_bytes(bytes.data(), bytes.size()) == 1);
    return to_hex(bytes);
}

std::string make_certificate(EVP_PKEY& key) {
    const Owned<X509> certificate(X509_new());
    X509_set_version(certificate.get(), X509_VERSION_3);
    // Firefox refuses a second certificate with the issuer and serial number of one that it has seen.
    ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate.get()), std::stoull(make_token().substr(0, 15), {}, 16));
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -day_s);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), life_s);
    X509_NAME* name = X509_get_subject_name(certificate.get());
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("Fieldloom room"), -1,
                               -1, 0);
    X509_set_issuer_name(certificate.get(), name);
    X509_set_pubkey(certificate.get(), &key);
    for (const auto& [kind, value] :
         {std::pair{NID_subject_alt_name, "DNS:localhost,IP:127.0.0.1"}, std::pair{NID_ext_key_usage, "serverAuth"}}) {
        const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, nullptr, kind, value));
        require(extension && X509_add_ext(certificate.get(), extension.get(), -1) == 1);
    }
    require(X509_sign(certificate.get(), &key, EVP_sha256()) > 0);
    return written_by([&](BIO* to) { return PEM_write_bio_X509(to, certificate.get()); });
}

bool is_good(const std::string& certificate, const EVP_PKEY& key) {
    const Owned<X509> read(PEM_read_bio_X509(reading(certificate).get(), nullptr, nullptr, nullptr));
    std::time_t soon = std::time(nullptr) + 30 * day_s;
    return read && X509_check_private_key(read.get(), &key) == 1 &&
           X509_cmp_time(X509_get0_notAfter(read.get()), &soon) > 0;
}

std::string pin_of(const EVP_PKEY& key) {
    const std::string der = written_by([&](BIO* to) { return i2d_PUBKEY_bio(to, &key); });
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(der.data()), der.size(), digest.data());
    return to_hex(digest);
}

/// The file's text if it passes, and else what `make` gives, which replaces it.
template <class Passes, class Make>
std::string kept(const fs::path& path, Passes passes, Make make) {
    std::string text = core::read_file(path).value_or("");
    text.erase(text.find_last_not_of(" \r\n") + 1);
    if (!passes(text)) {
        text = make();
        text.erase(text.find_last_not_of('\n') + 1);
        core::replace_file(path, text + "\n", true);
    }
    fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
    return text;
}

}  // namespace

Identity load_identity(const fs::path& folder) {
    fs::create_directories(folder);
    fs::permissions(folder, fs::perms::owner_all);
    const core::Descriptor lock(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
    flock(lock.get(), LOCK_EX);  // Two rooms may start at once.

    Identity identity;
    const auto is_token = [](const std::string& text) {
        return text.size() == 2 * token_bytes && text.find_first_not_of("0123456789abcdef") == std::string::npos;
    };
    identity.token = kept(folder / "token", is_token, make_token);

    Owned<EVP_PKEY> key;
    const auto read_key = [&](const std::string& text) {
        key.reset(PEM_read_bio_PrivateKey(reading(text).get(), nullptr, nullptr, nullptr));
        return key != nullptr;
    };
    identity.key = kept(folder / "key.pem", read_key, [&] {
        key.reset(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
        require(key != nullptr);
        return written_by(
            [&](BIO* to) { return PEM_write_bio_PrivateKey(to, key.get(), nullptr, nullptr, 0, nullptr, nullptr); });
    });
    identity.certificate = kept(
        folder / "certificate.pem", [&](const std::string& text) { return is_good(text, *key); },
        [&] { return make_certificate(*key); });
    identity.pin = pin_of(*key);
    ERR_clear_error();  // A failed read leaves errors that the thread's next TLS call would take for its own.
    return identity;
}

}  // namespace fieldloom::net
