#include <algorithm>
#include <cmath>
#include <deque>
#include <mutex>
#include <set>
#include <utility>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/live/link.hpp"
#include "fieldloom/live/link/requests.hpp"
#include "fieldloom/net/server.hpp"

namespace fieldloom::live {
namespace {

using core::Value;
using Map = Value::Map;

constexpr std::size_t most_requests_a_frame = 64;
constexpr std::size_t most_unanswered = 1024;
constexpr std::size_t most_subscriptions = 64;
constexpr std::size_t longest_backlog_bytes = 1 << 20;

Value catalogue_of(const core::Documents& documents) {
    Value::List schemas;
    for (const core::Schema& schema : documents.schemas()) {
        Map fields;
        for (const core::Field& field : schema.fields) {
            Map entry{{"kind", name_of(field.initial.kind())}, {"initial", field.initial}};
            if (std::isfinite(field.lowest)) entry["lowest"] = field.lowest;
            if (std::isfinite(field.highest)) entry["highest"] = field.highest;
            fields[field.name] = std::move(entry);
        }
        schemas.emplace_back(Map{{"type", schema.type},
                                 {"version", schema.version},
                                 {"most", schema.most},
                                 {"read_only", schema.read_only},
                                 {"fields", std::move(fields)}});
    }
    return Map{{"type", "catalogue"}, {"schemas", std::move(schemas)}};
}

Value error(const Value& id, std::string_view reason, std::string_view message) {
    return Map{{"type", "error"}, {"id", id}, {"reason", reason}, {"message", message}};
}

Value document_message(std::string_view key, const Value& document) {
    return Map{{"type", "document"}, {"key", key}, {"document", document}};
}

/// The frame thread only applies a bounded number of requests and hands over a snapshot; all parsing, comparing and
/// sending is the server thread's.
class SocketLink final : public Link {
public:
    SocketLink(const LinkAddress& where, std::string client_name, const core::Documents& first);

    const std::string& url() const override { return server_.url(); }
    void serve(core::Documents& documents, const sdk::Feed& feed) override;
    void publish(std::shared_ptr<const core::Documents> snapshot) override;

private:
    struct Request {
        net::Peer peer = 0;
        Value message;
        std::string refusal;
    };

    struct PeerState {
        std::chrono::steady_clock::time_point opened;
        bool greeted = false;
        std::size_t unanswered = 0;
        std::set<std::string, std::less<>> prefixes;
    };

    net::ServerSetup server_setup(const LinkAddress& where);
    void welcome(net::Peer peer);
    void hear(net::Peer peer, std::string_view bytes);
    void dismiss_the_silent();
    void flush();
    void announce(std::string_view key, const Value& message);
    void answer(const Request& request);
    void send(net::Peer peer, const Value& message);

    std::vector<Request> served_;  ///< The frame thread's own.

    std::mutex mutex_;
    std::deque<Request> inbox_;
    std::vector<Request> outbox_;
    std::shared_ptr<const core::Documents> newest_;

    // The server thread's own.
    std::string client_name_;
    std::shared_ptr<const core::Documents> published_;
    Value catalogue_;
    std::map<net::Peer, PeerState> peers_;

    net::Server server_;
};

SocketLink::SocketLink(const LinkAddress& where, std::string client_name, const core::Documents& first)
    : client_name_(std::move(client_name)),
      published_(std::make_shared<core::Documents>(first)),
      catalogue_(catalogue_of(first)),
      server_(server_setup(where)) {
    server_.start();
}

net::ServerSetup SocketLink::server_setup(const LinkAddress& where) {
    net::ServerSetup setup{.address = where.address, .port = where.port, .token = where.token};
    setup.on_open = [this](net::Peer peer) { welcome(peer); };
    setup.on_message = [this](net::Peer peer, std::string_view bytes) { hear(peer, bytes); };
    setup.on_close = [this](net::Peer peer) { peers_.erase(peer); };
    setup.on_tick = [this] { dismiss_the_silent(); };
    return setup;
}

void SocketLink::serve(core::Documents& documents, const sdk::Feed& feed) {
    {
        const std::scoped_lock lock(mutex_);
        const auto end = inbox_.begin() + std::min(inbox_.size(), most_requests_a_frame);
        std::move(inbox_.begin(), end, std::back_inserter(served_));
        inbox_.erase(inbox_.begin(), end);
    }
    for (Request& request : served_) {
        try {
            carry_out(request.message, documents, feed);
        } catch (const core::BadInput& problem) {
            request.refusal = problem.what();
        }
    }
}

void SocketLink::publish(std::shared_ptr<const core::Documents> snapshot) {
    const std::scoped_lock lock(mutex_);
    std::ranges::move(served_, std::back_inserter(outbox_));
    served_.clear();
    if (std::exchange(newest_, std::move(snapshot)) == nullptr) server_.post([this] { flush(); });
}

void SocketLink::welcome(net::Peer peer) {
    peers_[peer].opened = std::chrono::steady_clock::now();
    send(peer, Map{{"type", "hello"}, {"format", 1}, {"client", client_name_}});
    send(peer, catalogue_);
}

void SocketLink::hear(net::Peer peer, std::string_view bytes) {
    PeerState& state = peers_.at(peer);
    Value message;
    try {
        message = core::from_message_pack(bytes);
        if (!state.greeted) {
            state.greeted = message["type"].text() == "hello" && message["format"].integer() == 1;
            if (state.greeted) return;
            throw core::BadInput("the first message must be a hello with format 1");
        }
        check_request(message);
    } catch (const core::BadInput& problem) {
        return send(peer, error(message["id"], "malformed", problem.what()));
    }
    std::unique_lock lock(mutex_);
    if (state.unanswered < most_unanswered && inbox_.size() < 4 * most_unanswered) {
        ++state.unanswered;
        inbox_.push_back({peer, std::move(message)});
    } else {
        lock.unlock();
        send(peer, error(message["id"], "busy", "too many requests are waiting for their answers"));
    }
}

void SocketLink::dismiss_the_silent() {
    for (const auto& [peer, state] : peers_) {
        if (state.greeted || std::chrono::steady_clock::now() - state.opened < net::Server::patience) continue;
        server_.dismiss(peer, core::to_message_pack(error({}, "silent", "no hello came within 3 seconds")));
    }
}

void SocketLink::flush() {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const core::Documents> before = std::exchange(published_, std::move(newest_));
    const std::vector<Request> requests = std::exchange(outbox_, {});
    lock.unlock();

    const core::Documents& now = *published_;
    if (now["telemetry"]["loads"] != (*before)["telemetry"]["loads"]) {
        if (Value catalogue = catalogue_of(now); catalogue != catalogue_) {
            catalogue_ = std::move(catalogue);
            for (const auto& [peer, state] : peers_) send(peer, catalogue_);
        }
    }
    if (!peers_.empty()) {
        for (const auto& [key, document] : now.all()) {
            if (document != (*before)[key]) announce(key, document_message(key, document));
        }
        for (const auto& [key, document] : before->all()) {
            if (!now.all().contains(key)) announce(key, Map{{"type", "removed"}, {"key", key}});
        }
    }
    for (const Request& request : requests) answer(request);
}

void SocketLink::announce(std::string_view key, const Value& message) {
    const auto matches = [&](const std::string& prefix) { return key.starts_with(prefix); };
    for (const auto& [peer, state] : peers_) {
        if (std::ranges::any_of(state.prefixes, matches)) send(peer, message);
    }
}

void SocketLink::answer(const Request& request) {
    const auto found = peers_.find(request.peer);
    if (found == peers_.end()) return;
    PeerState& state = found->second;
    --state.unanswered;
    const Value& id = request.message["id"];
    if (!request.refusal.empty()) return send(request.peer, error(id, "refused", request.refusal));
    if (request.message["type"].text() == "subscribe") {
        if (state.prefixes.size() == most_subscriptions) {
            return send(request.peer, error(id, "refused", "a peer may have at most 64 subscriptions"));
        }
        const std::string& prefix = *state.prefixes.emplace(request.message["prefix"].text()).first;
        for (const auto& [key, document] : published_->all()) {
            if (key.starts_with(prefix)) send(request.peer, document_message(key, document));
        }
    }
    send(request.peer, Map{{"type", "ok"}, {"id", id}});
}

void SocketLink::send(net::Peer peer, const Value& message) {
    if (server_.backlog(peer) <= longest_backlog_bytes) return server_.send(peer, core::to_message_pack(message));
    server_.dismiss(peer, core::to_message_pack(error({}, "slow", "over 1 MiB of messages went unread")));
}

}  // namespace
}  // namespace fieldloom::live

void fieldloom_open_link(const fieldloom::live::LinkAddress& where, const std::string& client_name,
                         const fieldloom::core::Documents& first, std::unique_ptr<fieldloom::live::Link>& link) {
    link = std::make_unique<fieldloom::live::SocketLink>(where, client_name, first);
}
