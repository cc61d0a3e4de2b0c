#pragma once

// Boost 1.74's Asio uses this without including it.
#include <utility>
//
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/role.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "fieldloom/net/identity.hpp"

namespace fieldloom::net {

/// What a server's encrypted connections share.
struct TlsContext;
std::shared_ptr<TlsContext> make_tls_context(const Identity& identity);

/// An accepted connection, plain or encrypted, as one Asio stream. Beast is thus compiled once rather than for each.
/// Only this layer includes it.
class Wire {
public:
    using Socket = boost::asio::ip::tcp::socket;
    using Error = boost::system::error_code;
    using Done = std::function<void(Error, std::size_t)>;
    using executor_type = Socket::executor_type;

    explicit Wire(Socket socket) : socket_(std::move(socket)) {}

    /// Waits for the peer's first byte, and from then on speaks TLS if that byte opens a handshake.
    void offer_tls(TlsContext& context, const Done& done);
    bool is_encrypted() const { return tls_ != nullptr; }

    Socket& socket() { return socket_; }
    executor_type get_executor() { return socket_.get_executor(); }
    void close();

    template <class Buffers, class Handler>
    void async_read_some(const Buffers& buffers, Handler&& handler) {
        boost::asio::mutable_buffer first;
        const auto end = boost::asio::buffer_sequence_end(buffers);
        for (auto each = boost::asio::buffer_sequence_begin(buffers); each != end && first.size() == 0; ++each) {
            first = *each;
        }
        read(first, erased(std::forward<Handler>(handler)));
    }

    template <class Buffers, class Handler>
    void async_write_some(const Buffers& buffers, Handler&& handler) {
        outgoing_.resize(std::min(boost::asio::buffer_size(buffers), longest_write));
        boost::asio::buffer_copy(boost::asio::buffer(outgoing_), buffers);
        write(erased(std::forward<Handler>(handler)));
    }

    // Beast finds these two by name. Both ends have agreed to close by the time that it calls the first.
    template <class Handler>
    friend void async_teardown(boost::beast::role_type /*role*/, Wire& wire, Handler&& handler) {
        wire.close();
        boost::asio::post(wire.get_executor(), [done = std::forward<Handler>(handler)]() mutable { done(Error()); });
    }
    friend void beast_close_socket(Wire& wire) { wire.close(); }

private:
    static constexpr std::size_t longest_write = 65536;

    template <class Handler>
    static Done erased(Handler&& handler) {
        return [held = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler))](
                   Error error, std::size_t bytes) { (*held)(error, bytes); };
    }

    void read(boost::asio::mutable_buffer into, Done done);
    void write(Done done);

    struct Tls;

    Socket socket_;
    std::shared_ptr<Tls> tls_;
    std::vector<char> outgoing_;
};

}  // namespace fieldloom::net
