#include "fieldloom/bus/doorway.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cstring>

#include "fieldloom/bus/mapping.hpp"
#include "fieldloom/bus/socket.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::bus {
namespace {

constexpr std::size_t departed_remembered = 16;

}  // namespace

std::string checked_name(std::string name) {
    if (is_valid_name(name)) return name;
    throw core::BadInput(fmt::format("--bus: '{}' is not {}", core::printable(name), name_rule));
}

Doorway::Doorway(std::string name, core::Descriptor directory, const std::atomic<std::uint32_t>& cameras)
    : name_(checked_name(std::move(name))),
      directory_(std::move(directory)),
      cameras_(cameras),
      bell_(eventfd(0, EFD_CLOEXEC)) {
    const std::string path = folder_path();
    if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) {
        throw core::Failure(fmt::format("cannot make {} for the bus: {}", path, std::strerror(errno)));
    }
    folder_ = open_folder();
    if (!folder_) {
        throw core::Failure(
            fmt::format("the bus needs {} to be a folder of yours that nobody else may enter (mode 700)", path));
    }
    lock_ = core::try_lock(fmt::format("{}/{}.lock", path, name_));
    if (!lock_) {
        throw core::BadInput(
            fmt::format("another Fieldloom publishes on the bus '{}'; end it, or give this one --bus NAME", name_));
    }
    unlinkat(folder_.get(), (name_ + ".bus").c_str(), 0);  // What a killed producer left.
    listener_ = listen_in(folder_, name_);
    if (!listener_ || !bell_) throw core::Failure(fmt::format("cannot open a bus in {}: {}", path, strerror(errno)));
    thread_ = std::thread([this] { serve(); });
}

Doorway::~Doorway() {
    eventfd_write(bell_.get(), 1);
    thread_.join();
    unlinkat(folder_.get(), (name_ + ".bus").c_str(), 0);
}

void Doorway::list_watchers(std::uint32_t feed, Transport transport, std::vector<Peer*>& into) {
    into.clear();
    for (Peer& peer : peers) {
        if (peer.seat && peer.request.feed == feed && peer.request.transport() == transport) into.push_back(&peer);
    }
}

void Doorway::serve() {
    for (std::vector<pollfd> watched;;) {
        watched = {{bell_.get(), POLLIN}, {listener_.get(), POLLIN}};
        for (const Peer& peer : peers) watched.push_back({peer.socket.get(), POLLIN});
        if (poll(watched.data(), watched.size(), -1) < 0) continue;
        if (watched[0].revents != 0) return;
        auto polled = watched.begin() + 2;
        for (auto next = peers.begin(); next != peers.end(); ++polled) {
            const auto peer = next++;
            if (polled->revents == 0 || hear(*peer)) continue;
            const std::scoped_lock lock(mutex);
            peer->socket = core::Descriptor();
            if (peer->seat) {
                auto copy = std::make_shared<Seat>();  // Its counts outlast its memory.
                std::memcpy(static_cast<void*>(copy.get()), peer->seat.get(), sizeof(Seat));
                peer->seat = std::move(copy);
                departed.splice(departed.end(), peers, peer);
            } else {
                peers.erase(peer);
            }
            if (departed.size() > departed_remembered) departed.pop_front();
        }
        if (watched[1].revents != 0) admit();
    }
}

void Doorway::admit() {
    core::Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    // Out of descriptors, the listener stays readable.
    if (!socket) return std::this_thread::sleep_for(std::chrono::milliseconds(50));
    // The kernel's least, a few messages: unread ones keep their memory alive, also for a consumer that hangs.
    const int buffer_bytes = 1;
    setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
    const std::optional<pid_t> process = own_peer(socket);
    const std::scoped_lock lock(mutex);
    if (!process || peers.size() == most_consumers) {
        ++refused;
    } else if (send(socket, Welcome{}, directory_)) {
        peers.push_back({std::move(socket), *process});
    }
}

/// False if it is to go.
bool Doorway::hear(Peer& peer) {
    Request request;
    core::Descriptor memory;
    const Heard heard = receive(peer.socket, request, memory);
    if (heard == Heard::nothing || heard == Heard::hang_up) return heard == Heard::nothing;
    auto seat = std::static_pointer_cast<const Seat>(map_memory(memory, sizeof(Seat), Access::read));
    {
        const std::scoped_lock lock(mutex);
        std::vector<Peer*> watchers;
        list_watchers(request.feed, request.transport(), watchers);
        const bool has_room = request.feed == no_feed || (request.feed <= cameras_ && watchers.size() < most_watchers);
        if (heard == Heard::nonsense || peer.seat || !seat || !has_room) {
            ++refused;
            return false;
        }
        peer.request = request;
        peer.seat = std::move(seat);
    }
    const std::string who = core::printable(request.application.string());
    if (request.feed == no_feed) {
        core::log(core::Severity::note, fmt::format("{} takes the sound", who));
    } else if (request.fallback == Fallback::none) {
        core::log(core::Severity::note, fmt::format("{} takes a picture as shared GPU images", who));
    } else {
        core::log(core::Severity::note,
                  fmt::format("{} takes a picture through shared memory, since {}", who, describe(request.fallback)));
    }
    return true;
}

}  // namespace fieldloom::bus
