#include "fieldloom/core/channel.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "fieldloom/core/error.hpp"

namespace fieldloom::core {

std::pair<Channel, Channel> Channel::open() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw Failure(fmt::format("cannot open a socket: {}", std::strerror(errno)));
    }
    return {Channel(Descriptor(ends[0])), Channel(Descriptor(ends[1]))};
}

std::optional<Channel> Channel::connect(const std::filesystem::path& socket_path) {
    // By way of a descriptor, since an address has room for only 107 bytes of path.
    const Descriptor file(::open(socket_path.c_str(), O_PATH | O_CLOEXEC));
    if (!file) return std::nullopt;
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format_to(address.sun_path, "/proc/self/fd/{}", file.get());
    Descriptor line(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (::connect(line.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return std::nullopt;
    return Channel(std::move(line));
}

void Channel::send(std::string_view word, std::string_view rest) const {
    const std::string message = fmt::format("{} {}", word, rest);
    ::send(descriptor(), message.data(), std::min(message.size(), longest_message), MSG_DONTWAIT | MSG_NOSIGNAL);
}

std::optional<Channel::Message> Channel::receive() {
    std::array<char, longest_message> bytes;
    iovec text{bytes.data(), bytes.size()};
    alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
    msghdr header{.msg_iov = &text, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    ssize_t count = recvmsg(descriptor(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    // An end that closes with messages unread resets the line once; what it sent is still there.
    if (count < 0 && errno == ECONNRESET) count = recvmsg(descriptor(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    closed_ = count == 0;
    if (count <= 0) return std::nullopt;
    int attached = -1;
    const cmsghdr* extra = CMSG_FIRSTHDR(&header);
    if (extra != nullptr && extra->cmsg_type == SCM_RIGHTS) std::memcpy(&attached, CMSG_DATA(extra), sizeof attached);
    const std::string_view message(bytes.data(), count);
    const std::size_t space = std::min(message.find(' '), message.size() - 1);
    return Message{std::string(message.substr(0, space)), std::string(message.substr(space + 1)), Descriptor(attached)};
}

}  // namespace fieldloom::core
