#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "fieldloom/net/identity.hpp"

namespace fieldloom::net {

/// Names one connection, and never another.
using Peer = std::uint64_t;

/// A GET or a POST from a peer that has the token. The views last for the call.
struct Request {
    bool is_post = false;
    std::string_view path;  ///< Without the query.
    std::string_view body;
};

struct Response {
    int status = 200;
    std::string_view type = "text/plain; charset=utf-8";  ///< Must be a literal.
    std::string body;
};

struct ServerSetup {
    std::string address = "127.0.0.1";
    std::uint16_t port = 0;  ///< 0 takes a free one.
    /// If set, every request must have "token=TOKEN" in its query. An address other than loopback needs one.
    std::string token;
    /// If set, the port speaks TLS. Only a peer on loopback may then do without it.
    std::optional<Identity> identity;
    std::size_t longest_message = 65536;  ///< Or body of a request.
    std::size_t most_connections = 64;

    /// All are called on the server's thread, and must not throw.
    std::function<void(Peer)> on_open;
    std::function<void(Peer, std::string_view)> on_message;
    std::function<void(Peer)> on_close;
    std::function<void()> on_tick;                       ///< About ten times a second.
    std::function<Response(const Request&)> on_request;  ///< Without it, there are only WebSockets.
};

/// An HTTP and WebSocket server with a thread of its own. It refuses pages from other origins, and a connection that
/// does not finish its opening request within `patience`. A peer that answers no ping for a minute is dropped.
class Server {
public:
    static constexpr std::chrono::seconds patience{3};

    /// Throws core::BadInput if it cannot listen there.
    explicit Server(ServerSetup setup);
    ~Server();

    /// Starts the thread. No callback comes before this.
    void start();

    /// "ws://ADDRESS:PORT".
    const std::string& url() const;
    std::uint16_t port() const;

    /// Has the server's thread do the job. Any thread may call; the rest are for the server's thread alone.
    void post(std::function<void()> job);

    /// Queues one binary message, unless the peer is gone.
    void send(Peer peer, std::string message);
    /// The bytes that wait for the peer to read on.
    std::size_t backlog(Peer peer) const;
    /// Drops what is queued, sends this instead and closes. Nothing more is heard from the peer but on_close.
    void dismiss(Peer peer, std::string last_message);

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::net
