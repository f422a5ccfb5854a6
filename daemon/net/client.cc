#include "daemon/net/client.h"

#include <fmt/core.h>
#include <netinet/tcp.h>

#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <future>
#include <thread>

#include "daemon/net/address.h"
#include "daemon/net/stream.h"

namespace hotframe {
namespace {

// A long wait then keeps its place in firewalls, and ends within a minute if the server is gone.
void keepAlive(int socket) {
  const auto set = [&](int level, int option, int value) {
    ::setsockopt(socket, level, option, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
}

}  // namespace

// Each step starts an operation and runs the context until it is done, so that it has a deadline.
class HttpClient::Exchange {
 public:
  explicit Exchange(ClientOptions options) : options_(std::move(options)) {
    if (isUrl(options_.server)) {
      url_ = parseUrl(options_.server);
      tls_ = url_->tls ? std::optional(Tls::forClient(options_.caFile)) : std::nullopt;
    }
  }

  HttpResponse send(const HttpRequest& request, std::chrono::milliseconds timeout) {
    deadline_ = Clock::now() + timeout;
    for (bool kept = stream_.has_value();; kept = false) {
      try {
        if (!kept) {
          connect();
        }
        return roundTrip(request);
      } catch (const std::exception&) {
        stream_.reset();
        if (!kept || answered_ || cancelled_ || Clock::now() >= deadline_) {
          throw;
        }
      }
    }
  }

  void disconnect() { stream_.reset(); }

  void cancel() {
    cancelled_ = true;
    boost::asio::post(context_, [] {});
  }

 private:
  using Clock = std::chrono::steady_clock;
  using ErrorCode = Stream::ErrorCode;
  using Tcp = boost::asio::ip::tcp;
  static constexpr std::chrono::seconds kConnectTime{5};

  Stream::Done finish() {
    result_.reset();
    return [this](ErrorCode error, std::size_t) { result_ = error; };
  }

  ErrorCode await(Clock::duration most = std::chrono::hours(24)) {
    const auto end = std::min(deadline_, Clock::now() + most);
    context_.restart();
    while (!result_ && !cancelled_ && context_.run_one_until(end) > 0) {
    }
    if (result_) {
      return *result_;
    }
    if (stream_) {
      stream_->close();
    }
    while (!result_ && context_.run_one() > 0) {
    }
    return cancelled_ ? boost::asio::error::operation_aborted : boost::asio::error::timed_out;
  }

  void check(ErrorCode error) const {
    if (error) {
      throw std::system_error(error, "no answer from " + options_.server);
    }
  }

  void connect() {
    if (!url_) {
      auto fd = connectUnix(options_.server);
      if (!fd) {
        throwErrno("no answer from " + options_.server);
      }
      stream_.emplace(Stream::Socket(context_, {AF_UNIX, 0}, fd.release()));
      return;
    }
    ErrorCode error;
    for (const auto& entry : resolve()) {
      const Stream::Socket::endpoint_type endpoint(entry.endpoint());
      Stream::Socket socket(context_);
      if (socket.open(endpoint.protocol(), error)) {
        continue;
      }
      keepAlive(socket.native_handle());
      stream_.emplace(std::move(socket))
          .socket()
          .async_connect(endpoint, [done = finish()](ErrorCode result) { done(result, 0); });
      if (error = await(kConnectTime); !error) {
        break;
      }
    }
    check(error);
    if (tls_) {
      stream_->handshake(*tls_, url_->server.host, finish());
      error = await(2 * kConnectTime);
      if (const auto problem = stream_->certificateProblem(); !problem.empty()) {
        throw std::runtime_error(
            fmt::format("the certificate of {} is not trusted: {}", options_.server, problem));
      }
      if (error) {
        throw std::system_error(error, "no TLS connection with " + options_.server);
      }
    }
  }

  // A look-up cannot be interrupted, so it gets a thread that can be left behind.
  Tcp::resolver::results_type resolve() {
    std::packaged_task lookUp([url = *url_] {
      boost::asio::io_context context;
      ErrorCode error;
      auto found = Tcp::resolver(context).resolve(
          url.server.host, std::to_string(url.server.port.value_or(url.tls ? 443 : 80)),
          Tcp::resolver::numeric_service, error);
      return std::pair(error, std::move(found));
    });
    auto answer = lookUp.get_future();
    std::thread(std::move(lookUp)).detach();
    while (answer.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      check(cancelled_ || Clock::now() >= deadline_ ? boost::asio::error::timed_out : ErrorCode());
    }
    auto [error, found] = answer.get();
    check(error);
    return found;
  }

  HttpResponse roundTrip(const HttpRequest& request) {
    namespace http = boost::beast::http;
    http::request<http::span_body<const char>> message;
    message.method_string(request.method);
    message.target((url_ ? url_->path : "") + request.target);
    message.set(http::field::host, url_ ? url_->server.text() : "localhost");
    message.set(http::field::user_agent, "hotframe/" HOTFRAME_VERSION);
    for (const auto* headers : {&std::as_const(options_.headers), &request.headers}) {
      for (const auto& [name, value] : *headers) {
        message.set(name, value);
      }
    }
    message.body() = {request.body.data(), request.body.size()};
    message.prepare_payload();
    answered_ = false;
    http::async_write(*stream_, message, finish());
    // A server that refuses a request may answer without reading it all.
    const auto writeError = await();

    boost::beast::flat_buffer buffer;
    buffer.reserve(std::size_t{64} << 10);
    http::response_parser<http::string_body> parser;
    parser.header_limit(64U << 10);
    parser.body_limit(options_.maxResponseBytes);
    parser.skip(request.method == "HEAD");
    http::async_read(*stream_, buffer, parser, finish());
    const auto readError = await();
    answered_ = parser.got_some();
    check(readError && writeError ? writeError : readError);

    if (writeError || !parser.keep_alive()) {
      stream_.reset();
    }
    auto& received = parser.get();
    HttpResponse response{received.result_int(), std::move(received.body()),
                          received[http::field::content_type]};
    for (const auto& field : received) {
      response.headers.emplace_back(field.name_string(), field.value());
    }
    return response;
  }

  ClientOptions options_;
  std::optional<Url> url_;
  std::optional<Tls> tls_;
  boost::asio::io_context context_{1};
  std::optional<Stream> stream_;
  std::optional<ErrorCode> result_;
  Clock::time_point deadline_;
  bool answered_ = false;
  std::atomic<bool> cancelled_ = false;
};

HttpClient::HttpClient(ClientOptions options)
    : exchange_(std::make_unique<Exchange>(std::move(options))) {}

HttpClient::~HttpClient() = default;

HttpResponse HttpClient::send(const HttpRequest& request, std::chrono::milliseconds timeout) {
  return exchange_->send(request, timeout);
}

void HttpClient::disconnect() { exchange_->disconnect(); }

void HttpClient::cancel() { exchange_->cancel(); }

}  // namespace hotframe
