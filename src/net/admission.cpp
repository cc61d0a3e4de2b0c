#include "fieldloom/net/admission.hpp"

#include <openssl/crypto.h>

#include "fieldloom/net/address.hpp"

namespace fieldloom::net {
namespace {

/// Only browsers name an origin. A host's name is not trusted, since a page's owner can point theirs at us,
/// unless the browser has accepted our certificate for that name.
bool is_foreign(const Visit& visit) {
    if (!visit.origin) return false;
    if (visit.is_encrypted) return *visit.origin != "https://" + std::string(visit.host);
    return *visit.origin != "http://" + authority(visit.own_address, visit.own_port) &&
           *visit.origin != "http://" + authority("localhost", visit.own_port);
}

bool has_token(const Visit& visit, std::string_view token) {
    const std::string_view given = query_value(visit.target, "token");
    return given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

}  // namespace

std::optional<int> refusal_of(const Visit& visit, const ServerSetup& setup) {
    const bool lacks_encryption = setup.identity && !visit.is_encrypted && !is_loopback(visit.peer_address);
    if (is_foreign(visit) || lacks_encryption) return 403;
    if (!setup.token.empty() && !has_token(visit, setup.token)) return 401;
    return std::nullopt;
}

}  // namespace fieldloom::net
