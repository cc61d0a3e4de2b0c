#include "fieldloom/net/wire.hpp"

#include <boost/asio/ssl/stream.hpp>

namespace fieldloom::net {

namespace ssl = boost::asio::ssl;

struct TlsContext {
    ssl::context context{ssl::context::tls_server};
};

struct Wire::Tls {
    Tls(Socket& socket, TlsContext& shared) : stream(socket, shared.context) {}
    ssl::stream<Socket&> stream;
};

std::shared_ptr<TlsContext> make_tls_context(const Identity& identity) {
    auto shared = std::make_shared<TlsContext>();
    SSL_CTX_set_min_proto_version(shared->context.native_handle(), TLS1_2_VERSION);
    shared->context.use_certificate(boost::asio::buffer(identity.certificate), ssl::context::pem);
    shared->context.use_private_key(boost::asio::buffer(identity.key), ssl::context::pem);
    return shared;
}

void Wire::offer_tls(TlsContext& context, const Done& done) {
    socket_.async_wait(Socket::wait_read, [this, &context, done](Error error) {
        constexpr char handshake_record = 22;
        char first = 0;
        if (!error) socket_.receive(boost::asio::buffer(&first, 1), Socket::message_peek, error);
        if (error || first != handshake_record) return done(error, 0);
        tls_ = std::make_shared<Tls>(socket_, context);
        tls_->stream.async_handshake(ssl::stream_base::server, [done](Error failed) { done(failed, 0); });
    });
}

void Wire::close() {
    Error ignored;
    socket_.close(ignored);
}

void Wire::read(boost::asio::mutable_buffer into, Done done) {
    if (tls_) return tls_->stream.async_read_some(into, std::move(done));
    socket_.async_read_some(into, std::move(done));
}

void Wire::write(Done done) {
    const boost::asio::const_buffer bytes(outgoing_.data(), outgoing_.size());
    if (tls_) return tls_->stream.async_write_some(bytes, std::move(done));
    socket_.async_write_some(bytes, std::move(done));
}

}  // namespace fieldloom::net
