#include "fieldloom/net/server.hpp"

// It comes first, as it prepares for Asio.
#include "fieldloom/net/wire.hpp"
//
#include <fmt/core.h>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <deque>
#include <map>
#include <thread>

#include "fieldloom/core/error.hpp"
#include "fieldloom/net/address.hpp"
#include "fieldloom/net/admission.hpp"

namespace fieldloom::net {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;
using Tcp = asio::ip::tcp;
using Error = boost::system::error_code;

constexpr int send_buffer_bytes = 65536;  // Small, so that a peer that stops reading soon has a backlog.
constexpr std::chrono::seconds idle_limit{60};
constexpr std::chrono::milliseconds tick{100};

std::string_view view_of(boost::beast::string_view text) {
    return {text.data(), text.size()};
}

/// A page's address holds the token, so it is neither stored nor passed on, and the page runs only our own scripts.
std::string to_http(const Response& response, bool stay_open) {
    return fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Length: {}\r\nContent-Type: {}\r\nConnection: {}\r\nCache-Control: no-store\r\n"
        "Referrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\nContent-Security-Policy: default-src "
        "'self'; connect-src 'self' ws: wss:; img-src 'self' data:; frame-ancestors 'none'\r\n\r\n{}",
        response.status, view_of(http::obsolete_reason(http::int_to_status(response.status))), response.body.size(),
        response.type, stay_open ? "keep-alive" : "close", response.body);
}

class Connection;

/// What connections share with their server.
struct Registry {
    ServerSetup setup;
    std::shared_ptr<TlsContext> tls;
    std::uint16_t port = 0;
    std::map<Peer, std::shared_ptr<Connection>> connections;
};

class Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(Registry& registry, Peer peer, Tcp::socket socket)
        : registry_(registry), peer_(peer), stream_(std::move(socket)), deadline_(stream_.get_executor()) {}

    void start() {
        Error ignored;
        wire().socket().set_option(Tcp::no_delay(true), ignored);
        wire().socket().set_option(Tcp::socket::send_buffer_size(send_buffer_bytes), ignored);
        deadline_.expires_after(Server::patience);
        deadline_.async_wait([self = shared_from_this()](Error cancelled) {
            if (!cancelled) self->wire().is_encrypted() ? self->end() : self->refuse(408);
        });
        if (!registry_.tls) return read_header();
        wire().offer_tls(*registry_.tls, [self = shared_from_this()](Error error, std::size_t) {
            error ? self->end() : self->read_header();
        });
    }

    void refuse(int status) {
        if (std::exchange(dismissed_, true)) return;
        respond({.status = status}, false);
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
        end_when_idle();
    }

    std::size_t backlog() const { return backlog_; }

private:
    Wire& wire() { return stream_.next_layer(); }
    const http::request<http::string_body>& request() const { return parser_->get(); }

    void end_when_idle() {
        deadline_.expires_after(idle_limit);
        deadline_.async_wait([self = shared_from_this()](Error cancelled) {
            if (!cancelled) self->end();
        });
    }

    Visit visit() {
        Error ignored;
        const auto origin = request().find(http::field::origin);
        return {.peer_address = wire().socket().remote_endpoint(ignored).address().to_string(),
                .own_address = wire().socket().local_endpoint(ignored).address().to_string(),
                .own_port = registry_.port,
                .is_encrypted = wire().is_encrypted(),
                .target = view_of(request().target()),
                .host = view_of(request()[http::field::host]),
                .origin = origin != request().end() ? std::optional(view_of(origin->value())) : std::nullopt};
    }

    void read_header() {
        parser_.emplace();
        parser_->body_limit(registry_.setup.longest_message);
        read_part([this] { return parser_->is_header_done(); }, &Connection::admit);
    }

    /// Reads on in the request until that holds.
    void read_part(const std::function<bool()>& is_enough, void (Connection::*next)()) {
        if (is_enough()) return (this->*next)();
        http::async_read_some(wire(), input_, *parser_,
                              [self = shared_from_this(), is_enough, next](Error error, std::size_t) {
                                  if (error == http::error::end_of_stream) return self->end();
                                  if (error) return self->refuse(error == http::error::body_limit ? 413 : 400);
                                  if (!self->dismissed_) self->read_part(is_enough, next);
                              });
    }

    /// No body is read before this has passed.
    void admit() {
        if (const auto status = refusal_of(visit(), registry_.setup)) return refuse(*status);
        if (!registry_.setup.on_request || websocket::is_upgrade(request())) return open_websocket();
        if (request().method() != http::verb::get && request().method() != http::verb::post) return refuse(405);
        end_when_idle();
        read_part([this] { return parser_->is_done(); }, &Connection::answer);
    }

    void answer() {
        const std::string_view target = view_of(request().target());
        respond(registry_.setup.on_request({.is_post = request().method() == http::verb::post,
                                            .path = target.substr(0, target.find('?')),
                                            .body = request().body()}),
                request().keep_alive());
    }

    void respond(const Response& response, bool stay_open) {
        end_when_idle();
        const auto text = std::make_shared<std::string>(to_http(response, stay_open));
        asio::async_write(wire(), asio::buffer(*text),
                          [self = shared_from_this(), text, stay_open](Error error, std::size_t) {
                              error || !stay_open ? self->end() : self->read_header();
                          });
    }

    void open_websocket() {
        deadline_.cancel();
        input_.clear();
        stream_.binary(true);
        stream_.read_message_max(registry_.setup.longest_message);
        stream_.set_option(websocket::stream_base::timeout{idle_limit, idle_limit, true});
        stream_.async_accept(request(), [self = shared_from_this()](Error failed) {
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
        wire().close();
        if (registry_.connections.erase(peer_) > 0 && opened_) registry_.setup.on_close(peer_);
    }

    Registry& registry_;
    Peer peer_;
    websocket::stream<Wire, false> stream_;
    asio::steady_timer deadline_;
    boost::beast::flat_buffer input_;
    std::optional<http::request_parser<http::string_body>> parser_;
    std::deque<std::string> queue_;
    std::size_t backlog_ = 0;
    bool opened_ = false;
    bool dismissed_ = false;
};

}  // namespace

class Server::State {
public:
    explicit State(ServerSetup setup) : registry_{std::move(setup)} {
        if (registry_.setup.identity) registry_.tls = make_tls_context(*registry_.setup.identity);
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
    std::uint16_t port() const { return registry_.port; }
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
            url_ = "ws://" + authority(setup.address, registry_.port);
        } catch (const boost::system::system_error& problem) {
            throw core::BadInput(
                fmt::format("cannot listen on {}:{}: {}", setup.address, setup.port, problem.code().message()));
        }
    }

    void accept() {
        acceptor_.async_accept([this](Error error, Tcp::socket socket) {
            if (!error) {
                const auto connection = std::make_shared<Connection>(registry_, ++last_peer_, std::move(socket));
                if (registry_.connections.size() < registry_.setup.most_connections) {
                    registry_.connections.emplace(last_peer_, connection);
                    connection->start();
                } else {
                    connection->refuse(503);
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

std::uint16_t Server::port() const {
    return state_->port();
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
