#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "fieldloom/core/documents.hpp"
#include "fieldloom/net/server.hpp"
#include "fieldloom/sdk/client.hpp"

namespace fieldloom::live {

/// Lets other programs put, remove and subscribe to documents (docs/link.md). The frame thread only applies a bounded
/// number of requests and hands over a snapshot; all parsing, comparing and sending is the server thread's.
class Link {
public:
    /// Only the address, port and token of `where` are used.
    Link(net::ServerSetup where, std::string client_name, std::shared_ptr<const core::Documents> first);

    const std::string& url() const { return server_.url(); }

    /// Call both for each frame, in this order. Requests are answered once the snapshot that shows them is out.
    void serve(core::Documents& documents, const sdk::Feed& feed);
    void publish(std::shared_ptr<const core::Documents> snapshot);

private:
    struct Request {
        net::Peer peer = 0;
        core::Value message;
        std::string refusal;
    };

    struct PeerState {
        std::chrono::steady_clock::time_point opened;
        bool greeted = false;
        std::size_t unanswered = 0;
        std::set<std::string, std::less<>> prefixes;
    };

    net::ServerSetup with_callbacks(net::ServerSetup setup);
    void welcome(net::Peer peer);
    void hear(net::Peer peer, std::string_view bytes);
    void dismiss_the_silent();
    void flush();
    void announce(std::string_view key, const core::Value& message);
    void answer(const Request& request);
    void send(net::Peer peer, const core::Value& message);

    std::vector<Request> served_;  ///< The frame thread's own.

    std::mutex mutex_;
    std::deque<Request> inbox_;
    std::vector<Request> outbox_;
    std::shared_ptr<const core::Documents> newest_;

    // The server thread's own.
    std::string client_name_;
    std::shared_ptr<const core::Documents> published_;
    core::Value catalogue_;
    std::map<net::Peer, PeerState> peers_;

    net::Server server_;
};

}  // namespace fieldloom::live
