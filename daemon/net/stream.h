// A server's Unix or TCP connection, with or without TLS, as one type, so that Beast and Asio's TLS
// are each compiled once. Only this folder includes it. It belongs to its context's one thread.
#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <functional>
#include <memory>

#include "daemon/net/tls.h"

namespace hotframe {

class Stream {
 public:
  using ErrorCode = boost::system::error_code;
  using executor_type = boost::asio::io_context::executor_type;
  using Socket =
      boost::asio::basic_stream_socket<boost::asio::generic::stream_protocol, executor_type>;
  using Done = std::function<void(ErrorCode, std::size_t)>;

  explicit Stream(Socket socket);
  ~Stream();

  Socket& socket() { return socket_; }
  // Ends what is pending, with an error.
  void close();

  void handshake(const Tls& tls, Done done);

  void readSome(boost::asio::mutable_buffer buffer, Done done);
  void writeSome(boost::asio::const_buffer buffer, Done done);

  // What Beast calls.
  executor_type get_executor() { return socket_.get_executor(); }
  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& buffers, Handler handler) {
    readSome(*boost::asio::buffer_sequence_begin(buffers), erase(std::move(handler)));
  }
  template <typename Buffers, typename Handler>
  void async_write_some(const Buffers& buffers, Handler handler) {
    // Beast hands over each header line apart: these go out as one record, not as a dozen.
    staged_.resize(std::min(boost::asio::buffer_size(buffers), kMaxWriteBytes));
    boost::asio::buffer_copy(boost::asio::buffer(staged_), buffers);
    writeSome(boost::asio::buffer(staged_), erase(std::move(handler)));
  }

 private:
  static constexpr std::size_t kMaxWriteBytes = 64 << 10;

  template <typename Handler>
  static Done erase(Handler handler) {
    return [held = std::make_shared<Handler>(std::move(handler))](
               ErrorCode error, std::size_t size) { (*held)(error, size); };
  }

  struct Encrypted;
  Socket socket_;
  std::unique_ptr<Encrypted> encrypted_;
  std::string staged_;
};

}  // namespace hotframe
