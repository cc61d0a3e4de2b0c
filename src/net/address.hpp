#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fieldloom::net {

/// "HOST:PORT", with an IPv6 address in brackets.
std::string authority(std::string_view host, std::uint16_t port);

/// Of "localhost" or a numeric address.
bool is_loopback(const std::string& host);

/// The value of that key in a URL's query, as it is written there. Empty if there is none.
std::string_view query_value(std::string_view url, std::string_view key);

/// Where others can reach a server that listens on that address, the likeliest first. Never empty.
std::vector<std::string> reachable_addresses(const std::string& listening);

std::string host_name();

}  // namespace fieldloom::net
