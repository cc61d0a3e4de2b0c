#include "fieldloom/net/server.hpp"

// Boost 1.74's Asio uses this without including it.
#include <utility>
//
#include <fmt/core.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <deque>
#include <map>
#include <thread>

#include "fieldloom/core/error.hpp"

namespace fieldloom::net {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;
using Tcp = asio::ip::tcp;
using Error = boost::system::error_code;

constexpr std::size_t most_connections = 64;
constexpr int send_buffer_bytes = 65536;  // Small, so that a peer that stops reading soon has a backlog.
constexpr std::chrono::seconds idle_limit{60};
constexpr std::chrono::milliseconds tick{100};

bool equal_in_constant_time(std::string_view given, std::string_view secret) {
    unsigned difference = given.size() != secret.size() ? 1 : 0;
    for (std::size_t at = 0; at < given.size(); ++at) difference |= given[at] ^ secret[at % secret.size()];
    return difference == 0;
}

class Connection;

/// What connections share with their server.
struct Registry {
    ServerSetup setup;
    std::uint16_t port = 0;
    std::map<Peer, std::shared_ptr<Connection>> connections;
};

class Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(Registry& registry, Peer peer, Tcp::socket socket)
        : registry_(registry), peer_(peer), stream_(std::move(socket)), deadline_(stream_.get_executor()) {}

    void start() {
        Error ignored;
        stream_.next_layer().set_option(Tcp::no_delay(true), ignored);
        stream_.next_layer().set_option(Tcp::socket::send_buffer_size(send_buffer_bytes), ignored);
        deadline_.expires_after(Server::patience);
        deadline_.async_wait([self = shared_from_this()](Error cancelled) {
            if (!cancelled) self->refuse("408 Request Timeout");
        });
        http::async_read(stream_.next_layer(), input_, request_,
                         [self = shared_from_this()](Error error, std::size_t) { self->answer(error); });
    }

    void refuse(std::string_view status) {
        // It is the first thing written and fits any socket's buffer, so this does not wait.
        const std::string response =
            fmt::format("HTTP/1.1 {}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", status);
        Error ignored;
        stream_.next_layer().send(asio::buffer(response), 0, ignored);
        end();
    }

    void send(std::string message) {
        if (dismissed_) return;
        backlog_ += message.size();
        queue_.push_back(std::move(message));
        if (queue_.size() == 1) write();
    }

    void dismiss(std::string last_message) {
        if (dismissed_) return;
        queue_.resize(std::min<std::size_t>(queue_.size(), 1));  // The first is being written.
        send(std::move(last_message));
        dismissed_ = true;
        deadline_.expires_after(idle_limit);
        deadline_.async_wait([self = shared_from_this()](Error cancelled) {
            if (!cancelled) self->end();
        });
    }

    std::size_t backlog() const { return backlog_; }

private:
    /// Only browsers name an origin. Host names are not trusted, since a page's owner can point theirs at us.
    bool is_foreign() const {
        const auto origin = request_.find(http::field::origin);
        if (origin == request_.end()) return false;
        Error ignored;
        const asio::ip::address own = stream_.next_layer().local_endpoint(ignored).address();
        const std::string host = own.is_v6() ? "[" + own.to_string() + "]" : own.to_string();
        return origin->value() != fmt::format("http://{}:{}", host, registry_.port) &&
               origin->value() != fmt::format("http://localhost:{}", registry_.port);
    }

    bool lacks_token() const {
        const std::string& token = registry_.setup.token;
        const std::string_view target(request_.target().data(), request_.target().size());
        return !token.empty() && !equal_in_constant_time(target, "/?token=" + token);
    }

    void answer(Error error) {
        deadline_.cancel();
        if (error) return refuse("400 Bad Request");
        if (is_foreign()) return refuse("403 Forbidden");
        if (lacks_token()) return refuse("401 Unauthorized");
        input_.clear();
        stream_.binary(true);
        stream_.read_message_max(registry_.setup.longest_message);
        stream_.set_option(websocket::stream_base::timeout{idle_limit, idle_limit, true});
        stream_.async_accept(request_, [self = shared_from_this()](Error failed) {
            if (failed) return self->end();
            self->opened_ = true;
            self->registry_.setup.on_open(self->peer_);
            self->read();
        });
    }

    void read() {
        stream_.async_read(input_, [self = shared_from_this()](Error error, std::size_t bytes) {
            if (error) return self->end();
            const std::string_view message(static_cast<const char*>(self->input_.data().data()), bytes);
            if (!self->dismissed_) self->registry_.setup.on_message(self->peer_, message);
            self->input_.clear();
            self->read();
        });
    }

    void write() {
        stream_.async_write(asio::buffer(queue_.front()), [self = shared_from_this()](Error error, std::size_t) {
            if (error) return;  // The read fails too, and ends the connection.
            self->backlog_ -= self->queue_.front().size();
            self->queue_.pop_front();
            if (!self->queue_.empty()) return self->write();
            if (self->dismissed_) self->stream_.async_close(websocket::close_code::policy_error, [self](Error) {});
        });
    }

    void end() {
        const auto self = shared_from_this();
        deadline_.cancel();
        Error ignored;
        stream_.next_layer().close(ignored);
        if (registry_.connections.erase(peer_) > 0 && opened_) registry_.setup.on_close(peer_);
    }

    Registry& registry_;
    Peer peer_;
    websocket::stream<Tcp::socket, false> stream_;
    asio::steady_timer deadline_;
    boost::beast::flat_buffer input_;
    http::request<http::empty_body> request_;
    std::deque<std::string> queue_;
    std::size_t backlog_ = 0;
    bool opened_ = false;
    bool dismissed_ = false;
};

}  // namespace

class Server::State {
public:
    explicit State(ServerSetup setup) : registry_{std::move(setup)} {
        listen();
        accept();
        keep_ticking();
    }

    void start() {
        thread_ = std::jthread([this] { context_.run(); });
    }

    void stop() {
        context_.stop();
        thread_ = {};
    }

    const std::string& url() const { return url_; }
    void post(std::function<void()> job) { asio::post(context_, std::move(job)); }

    Connection* find(Peer peer) const {
        const auto found = registry_.connections.find(peer);
        return found != registry_.connections.end() ? found->second.get() : nullptr;
    }

private:
    void listen() {
        const ServerSetup& setup = registry_.setup;
        try {
            const Tcp::endpoint endpoint(asio::ip::make_address(setup.address), setup.port);
            if (!endpoint.address().is_loopback() && setup.token.empty()) {
                throw core::BadInput(
                    fmt::format("{} is not loopback, so listening there needs a token", setup.address));
            }
            acceptor_ = Tcp::acceptor(context_, endpoint);
            registry_.port = acceptor_.local_endpoint().port();
            url_ = endpoint.address().is_v6() ? fmt::format("ws://[{}]:{}", setup.address, registry_.port)
                                              : fmt::format("ws://{}:{}", setup.address, registry_.port);
        } catch (const boost::system::system_error& problem) {
            throw core::BadInput(
                fmt::format("cannot listen on {}:{}: {}", setup.address, setup.port, problem.code().message()));
        }
    }

    void accept() {
        acceptor_.async_accept([this](Error error, Tcp::socket socket) {
            if (!error) {
                const auto connection = std::make_shared<Connection>(registry_, ++last_peer_, std::move(socket));
                if (registry_.connections.size() < most_connections) {
                    registry_.connections.emplace(last_peer_, connection);
                    connection->start();
                } else {
                    connection->refuse("503 Service Unavailable");
                }
            }
            accept();
        });
    }

    void keep_ticking() {
        ticker_.expires_after(tick);
        ticker_.async_wait([this](Error) {
            registry_.setup.on_tick();
            keep_ticking();
        });
    }

    asio::io_context context_{1};
    Registry registry_;
    Tcp::acceptor acceptor_{context_};
    asio::steady_timer ticker_{context_};
    Peer last_peer_ = 0;
    std::string url_;
    std::jthread thread_;
};

Server::Server(ServerSetup setup) : state_(std::make_unique<State>(std::move(setup))) {}

Server::~Server() {
    state_->stop();
}

void Server::start() {
    state_->start();
}

const std::string& Server::url() const {
    return state_->url();
}

void Server::post(std::function<void()> job) {
    state_->post(std::move(job));
}

void Server::send(Peer peer, std::string message) {
    if (Connection* connection = state_->find(peer)) connection->send(std::move(message));
}

std::size_t Server::backlog(Peer peer) const {
    const Connection* connection = state_->find(peer);
    return connection != nullptr ? connection->backlog() : 0;
}

void Server::dismiss(Peer peer, std::string last_message) {
    if (Connection* connection = state_->find(peer)) connection->dismiss(std::move(last_message));
}

}  // namespace fieldloom::net
