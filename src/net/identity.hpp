#pragma once

#include <filesystem>
#include <string>

namespace fieldloom::net {

/// How a server and its peers know each other from one run to the next.
struct Identity {
    std::string token;        ///< 128 random bits, as hexadecimal digits.
    std::string key;          ///< PEM, as is the next.
    std::string certificate;  ///< Signed by that key itself.
    std::string pin;          ///< The SHA-256 of the public key, as hexadecimal digits.
};

/// Reads the files `token`, `key.pem` and `certificate.pem` of a folder that only the user may enter, and makes what
/// is missing or damaged. A certificate near its end is renewed with the same key, so the pin stays.
Identity load_identity(const std::filesystem::path& folder);

}  // namespace fieldloom::net
