#include "daemon/net/stream.h"

#include <netinet/tcp.h>

#include <boost/asio/ssl/stream.hpp>

namespace hotframe {

struct Stream::Encrypted : boost::asio::ssl::stream<Socket&> {
  using stream::stream;
};

Stream::Stream(Socket socket) : socket_(std::move(socket)) {
  const int on = 1;
  ::setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Stream::~Stream() = default;

void Stream::close() {
  ErrorCode ignored;
  socket_.close(ignored);
}

void Stream::handshake(const Tls& tls, Done done) {
  encrypted_ = std::make_unique<Encrypted>(socket_, tls.newSession());
  encrypted_->async_handshake(Encrypted::server,
                              [done = std::move(done)](ErrorCode error) { done(error, 0); });
}

void Stream::readSome(boost::asio::mutable_buffer buffer, Done done) {
  if (encrypted_) {
    encrypted_->async_read_some(buffer, std::move(done));
  } else {
    socket_.async_read_some(buffer, std::move(done));
  }
}

void Stream::writeSome(boost::asio::const_buffer buffer, Done done) {
  if (encrypted_) {
    encrypted_->async_write_some(buffer, std::move(done));
  } else {
    socket_.async_write_some(buffer, std::move(done));
  }
}

}  // namespace hotframe
