#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fieldloom/net/server.hpp"

namespace fieldloom::net {

/// What is known of a request before its body is read.
struct Visit {
    std::string peer_address;
    std::string own_address;  ///< At which it reached us, as is the next.
    std::uint16_t own_port = 0;
    bool is_encrypted = false;
    std::string_view target;  ///< The path and the query.
    std::string_view host;
    std::optional<std::string_view> origin;
};

/// The HTTP status with which a server of that setup turns it away, if it does.
std::optional<int> refusal_of(const Visit& visit, const ServerSetup& setup);

}  // namespace fieldloom::net
