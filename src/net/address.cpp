#include "fieldloom/net/address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace fieldloom::net {

std::string authority(std::string_view host, std::uint16_t port) {
    return host.find(':') == std::string_view::npos ? fmt::format("{}:{}", host, port)
                                                    : fmt::format("[{}]:{}", host, port);
}

bool is_loopback(const std::string& host) {
    in6_addr six{};
    if (inet_pton(AF_INET6, host.c_str(), &six) != 1 && inet_pton(AF_INET6, ("::ffff:" + host).c_str(), &six) != 1) {
        return host == "localhost";
    }
    return IN6_IS_ADDR_LOOPBACK(&six) || (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[12] == IN_LOOPBACKNET);
}

std::string_view query_value(std::string_view url, std::string_view key) {
    for (std::size_t at = url.find('?'); at != std::string_view::npos; at = url.find('&')) {
        url.remove_prefix(at + 1);
        const std::string_view pair = url.substr(0, url.find('&'));
        if (pair.starts_with(key) && pair.substr(key.size()).starts_with('=')) return pair.substr(key.size() + 1);
    }
    return {};
}

std::vector<std::string> reachable_addresses(const std::string& listening) {
    if (listening != "0.0.0.0" && listening != "::") return {listening};
    std::vector<std::string> found;
    std::size_t on_hardware = 0;
    ifaddrs* first = nullptr;
    getifaddrs(&first);
    for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
        if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET) continue;
        if ((each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING) continue;
        std::array<char, INET_ADDRSTRLEN> text{};
        inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr, text.data(), text.size());
        // A phone is on the Wi-Fi, not on a container's bridge or a tunnel.
        std::error_code ignored;
        const bool is_hardware =
            std::filesystem::exists(fmt::format("/sys/class/net/{}/device", each->ifa_name), ignored);
        found.emplace(is_hardware ? found.begin() + on_hardware++ : found.end(), text.data());
    }
    freeifaddrs(first);
    if (found.empty()) found.emplace_back("127.0.0.1");
    return found;
}

std::string host_name() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

}  // namespace fieldloom::net
