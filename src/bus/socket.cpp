#include "fieldloom/bus/socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "fieldloom/bus/layout.hpp"

namespace fieldloom::bus {
namespace {

/// By way of the descriptor, so that the folder is the one that was checked, and its path may be of any length.
sockaddr_un address_in(const core::Descriptor& folder, std::string_view name) {
    sockaddr_un address{.sun_family = AF_UNIX};
    const std::string path = "/proc/self/fd/" + std::to_string(folder.get()) + "/" + std::string(name) + ".bus";
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return address;
}

core::Descriptor make_socket() {
    return core::Descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

/// A message with room for exactly one descriptor. The kernel closes any further ones.
struct Envelope {
    Envelope(const void* bytes, std::size_t count) : contents{const_cast<void*>(bytes), count} {}

    iovec contents;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{
        .msg_iov = &contents, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = CMSG_LEN(sizeof(int))};
};

}  // namespace

bool is_valid_name(std::string_view name) {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    return !name.empty() && name.size() <= 64 && name.find_first_not_of(allowed) == std::string_view::npos;
}

std::string folder_path() {
    const char* runtime = std::getenv("XDG_RUNTIME_DIR");
    if (runtime != nullptr && runtime[0] == '/') return std::string(runtime) + "/fieldloom";
    return "/tmp/fieldloom-" + std::to_string(geteuid());
}

core::Descriptor open_folder() {
    core::Descriptor folder(open(folder_path().c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    const bool is_private =
        folder && fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() && (status.st_mode & 077) == 0;
    return is_private ? std::move(folder) : core::Descriptor();
}

core::Descriptor listen_in(const core::Descriptor& folder, std::string_view name) {
    core::Descriptor listener = make_socket();
    const sockaddr_un address = address_in(folder, name);
    const bool listens = bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
                         listen(listener.get(), most_consumers) == 0;
    return listens ? std::move(listener) : core::Descriptor();
}

core::Descriptor connect_to(std::string_view name) {
    const core::Descriptor folder = open_folder();
    if (!folder || !is_valid_name(name)) return core::Descriptor();
    core::Descriptor line = make_socket();
    const sockaddr_un address = address_in(folder, name);
    const bool connects = connect(line.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    return connects && own_peer(line) ? std::move(line) : core::Descriptor();
}

std::optional<pid_t> own_peer(const core::Descriptor& socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) return {};
    return peer.pid;
}

bool send_bytes(const core::Descriptor& socket, std::span<const std::byte> message, const core::Descriptor& attached) {
    Envelope envelope(message.data(), message.size());
    cmsghdr* extra = CMSG_FIRSTHDR(&envelope.header);
    extra->cmsg_len = CMSG_LEN(sizeof(int));
    extra->cmsg_level = SOL_SOCKET;
    extra->cmsg_type = SCM_RIGHTS;
    const int number = attached.get();
    std::memcpy(CMSG_DATA(extra), &number, sizeof number);
    return sendmsg(socket.get(), &envelope.header, MSG_DONTWAIT | MSG_NOSIGNAL) == std::ssize(message);
}

Heard receive_bytes(const core::Descriptor& socket, std::span<std::byte> message, core::Descriptor& attached) {
    Envelope envelope(message.data(), message.size());
    const ssize_t count = recvmsg(socket.get(), &envelope.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count < 0) return errno == EAGAIN || errno == EINTR ? Heard::nothing : Heard::hang_up;
    int number = -1;
    const cmsghdr* extra = CMSG_FIRSTHDR(&envelope.header);
    if (extra != nullptr && extra->cmsg_type == SCM_RIGHTS && extra->cmsg_len == CMSG_LEN(sizeof(int))) {
        std::memcpy(&number, CMSG_DATA(extra), sizeof number);
    }
    attached = core::Descriptor(number);
    if (count == 0) return Heard::hang_up;
    const bool is_whole = count == std::ssize(message) && (envelope.header.msg_flags & MSG_TRUNC) == 0;
    return is_whole && attached ? Heard::message : Heard::nonsense;
}

}  // namespace fieldloom::bus
