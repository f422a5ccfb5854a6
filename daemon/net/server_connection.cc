#include "daemon/net/server_connection.h"

#include <fmt/core.h>
#include <poll.h>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <future>

#include "daemon/net/address.h"
#include "daemon/net/local_user.h"
#include "daemon/net/unavailable.h"
#include "daemon/os/counters.h"
#include "daemon/os/log.h"
#include "daemon/os/memory_shortage.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;

constexpr std::uint32_t kMaxHeaderBytes = 32U << 10;
constexpr std::size_t kMaxBodyBytesInAll = std::size_t{256} << 20;
constexpr std::size_t kReadBytes = 16 << 10;
// A header has this long. A body may pause for as long, and must keep up the rate beyond that.
constexpr auto kPatience = 5s;
constexpr std::size_t kMinBytesPerSecond = 8 << 10;
constexpr auto kKeepAlive = 60s;
constexpr auto kResponseTime = 120s;  // or for one chunk
constexpr auto kLinger = 2s;
constexpr auto kHalfClosedTime = 60s;
constexpr std::size_t kChunkBytes = 1 << 20;
// Each takes one of its lane's threads for as long as its client likes.
constexpr int kMaxChunkedResponses = 2;
constexpr std::size_t kMaxUnchunkedBytes = std::size_t{256} << 20;

// A client may close its sending half and still read. Over TCP that looks the same as leaving, so
// it counts only after a while.
std::function<bool()> watchForLeaving(int socket) {
  return [socket, end = std::chrono::steady_clock::now() + kHalfClosedTime] {
    pollfd watched{socket, POLLRDHUP, 0};
    return ::poll(&watched, 1, 0) <= 0 ||
           (watched.revents == POLLRDHUP && std::chrono::steady_clock::now() < end);
  };
}

// Lives for as long as an operation or a handler holds it.
class ServerConnection : public std::enable_shared_from_this<ServerConnection> {
 public:
  ServerConnection(Stream::Socket socket, ServerState& state)
      : stream_(std::move(socket)), state_(state) {
    ++state_.connections;
  }

  ~ServerConnection() {
    endIdling();
    release();
    --state_.connections;
  }

  void start() {
    const int socket = stream_.socket().native_handle();
    request_.address = remoteAddress(socket);
    if (request_.address.empty() && !boundPath(socket).empty()) {
      request_.peer = peerOf(socket);
    } else {
      request_.localUser = localUserAt(socket);
      keepAlive(socket);
    }
    idling_ = state_.idle.insert(state_.idle.end(), &stream_);
    closeAt(Clock::now() + kPatience, &Counters::httpSlow);
    if (state_.tls) {
      stream_.handshake(*state_.tls, then(&ServerConnection::onHandshake));
    } else if (request_.peer && request_.peer->uid == kUnknownUser) {
      stream_.socket().async_wait(
          Stream::Socket::wait_read,
          [done = then(&ServerConnection::onFirstBytes)](ErrorCode error) { done(error, 0); });
    } else {
      readHeader({});
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  using ErrorCode = Stream::ErrorCode;

  Stream::Done then(void (ServerConnection::*step)(ErrorCode)) {
    return [self = shared_from_this(), step](ErrorCode error, std::size_t) {
      if (self->stream_.socket().is_open()) {
        (*self.*step)(error);
      }
    };
  }

  void closeAt(Clock::time_point time, Counter counter = nullptr) {
    timer_.expires_at(time);
    timer_.async_wait([weak = weak_from_this(), counter](ErrorCode cancelled) {
      // The deadline may have been moved after this wait had ended.
      if (const auto self = weak.lock();
          self && !cancelled && self->timer_.expiry() <= Clock::now()) {
        if (counter != nullptr) {
          count(counter);
        }
        self->stream_.close();
      }
    });
  }

  void endIdling() {
    if (idling_) {
      state_.idle.erase(*std::exchange(idling_, std::nullopt));
    }
  }

  void release() {
    state_.bodyBytes -= std::exchange(reservedBytes_, 0);
    if (workers_ != nullptr) {
      --std::exchange(workers_, nullptr)->requests;
    }
  }

  void onFirstBytes(ErrorCode /*unused*/) {
    request_.peer = peerOf(stream_.socket().native_handle());
    readHeader({});
  }

  void onHandshake(ErrorCode error) { error ? count(&Counters::tlsFailures) : readHeader({}); }

  void readHeader(ErrorCode /*unused*/) {
    route_ = {};
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
    http::async_read_header(stream_, buffer_, *parser_, then(&ServerConnection::onHeader));
  }

  void onHeader(ErrorCode error) {
    endIdling();
    if (error == http::error::header_limit) {
      return refuse(&Counters::httpOversized, 431, "the request's header is over 32 KiB");
    }
    if (error) {
      if (parser_->got_some()) {
        refuse(&Counters::httpMalformed, 400, "cannot read the HTTP request: " + error.message());
      }
      return;
    }
    count(&Counters::httpRequests);
    const auto& message = parser_->get();
    request_.method = message.method_string();
    request_.target = message.target();
    request_.headers.clear();
    for (const auto& field : message) {
      request_.headers.emplace_back(field.name_string(), field.value());
    }
    try {
      route_ = state_.router(request_);
    } catch (const std::exception&) {
      return respond(responseToException());
    }
    route_.lane == Lane::kAtOnce ? respond(callHandler()) : admit();
  }

  // Decides before any of the body is read.
  void admit() {
    if (parser_->chunked()) {
      return refuse(&Counters::httpMalformed, 411, "the request needs a Content-Length");
    }
    const auto size = parser_->content_length().value_or(0);
    if (size > route_.maxBodyBytes) {
      return refuse(&Counters::httpOversized, 413,
                    fmt::format("the request's body has {}, and the limit is {}", formatSize(size),
                                formatSize(route_.maxBodyBytes)));
    }
    auto& workers = state_.workers[static_cast<std::size_t>(route_.lane) - 1];
    if (workers.requests >= workers.maxRequests || state_.bodyBytes + size > kMaxBodyBytesInAll) {
      return refuse(&Counters::httpBusy, 503, "too many requests are waiting: try again shortly");
    }
    workers_ = &workers;
    ++workers.requests;
    state_.bodyBytes += reservedBytes_ = size;
    bodyStart_ = Clock::now();
    if (size > 0 && boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) {
      static constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
      return stream_.writeSome(asio::buffer(kContinue), then(&ServerConnection::readBody));
    }
    readBody({});
  }

  void readBody(ErrorCode error) {
    if (error) {
      return count(&Counters::httpMalformed);
    }
    if (!parser_->is_done()) {
      const std::chrono::seconds earned(parser_->get().body().size() / kMinBytesPerSecond);
      closeAt(std::min(Clock::now(), bodyStart_ + earned) + kPatience, &Counters::httpSlow);
      buffer_.reserve(kReadBytes);
      return http::async_read_some(stream_, buffer_, *parser_, then(&ServerConnection::readBody));
    }
    request_.body = std::move(parser_->get().body());
    timer_.expires_after(route_.delay);
    timer_.async_wait([self = shared_from_this()](ErrorCode) { self->beginHandling(); });
  }

  void beginHandling() {
    turn_.emplace(state_.queryPlaces);
    isClientThere_ = watchForLeaving(stream_.socket().native_handle());
    request_.isAwaited = [this] { return isClientThere_() && turn_->mayGoOn(Clock::now()); };
    handle();
  }

  void resumeInTurn() {
    if (turn_->resume()) {
      return handle();
    }
    if (isClientThere_()) {
      timer_.expires_after(200ms);
      timer_.async_wait([self = shared_from_this()](ErrorCode) { self->resumeInTurn(); });
    }
  }

  // Only the network's thread may destroy this, so it waits until the worker has let go.
  void handle() {
    asio::post(workers_->pool, [self = shared_from_this()]() mutable {
      const std::lock_guard lock(self->working_);
      self->turn_->begin(Clock::now());
      self->handled_ = self->callHandler();
      retryWhileOutOfMemory(
          [&] { asio::post(self->stream_.get_executor(), [self] { self->onHandled(); }); });
      self.reset();
    });
  }

  void onHandled() {
    const std::lock_guard lock(working_);
    auto response = std::move(handled_);
    if (turn_->isPostponed()) {
      return resumeInTurn();
    }
    turn_.reset();
    if (std::exchange(isChunked_, false)) {
      --state_.chunkedResponses;
      onResponded({});
    } else {
      respond(std::move(response));
    }
  }

  HttpResponse callHandler() {
    try {
      auto response = route_.handler(request_);
      if (const auto write = std::exchange(response.writeBody, nullptr)) {
        write(response, [&](std::string_view bytes) { addToBody(response, bytes); });
        if (isChunked_) {
          sendLastChunk(response);
        }
      }
      return response;
    } catch (const std::exception& error) {
      std::optional<HttpResponse> failure;
      retryWhileOutOfMemory([&] {
        failure = responseToException();
        // The client learns of it by the lack of a last chunk.
        if (isChunked_) {
          logWarning(std::string("a download broke off: ") + error.what());
        }
      });
      return std::move(*failure);
    }
  }

  // These three run in a lane, while the network's thread leaves the connection alone. A body that
  // is short, or cannot go in chunks, is gathered and sent as any other.
  void addToBody(HttpResponse& response, std::string_view bytes) {
    auto& body = response.body;
    body += bytes;
    if (body.size() < kChunkBytes) {
      return;
    }
    std::string head;
    if (!isChunked_) {
      const bool isOld = parser_->get().version() < 11;
      auto others = state_.chunkedResponses.load();
      if (isOld || others >= kMaxChunkedResponses ||
          !state_.chunkedResponses.compare_exchange_strong(others, others + 1)) {
        if (body.size() <= kMaxUnchunkedBytes) {
          return;
        }
        if (isOld) {
          throw UsageError("a download of over 256 MiB needs HTTP/1.1, also from a proxy");
        }
        count(&Counters::httpBusy);
        throw UnavailableError("two large downloads are under way: try again when one has ended");
      }
      if (turn_ && !turn_->pin()) {
        --state_.chunkedResponses;
        throw UnavailableError("the download has to wait for its turn");
      }
      isChunked_ = true;
      setHead(response);
      response_.keep_alive(false);
      response_.chunked(true);
      head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, std::string(response_.reason()));
      for (const auto& field : response_) {
        head +=
            fmt::format("{}: {}\r\n", std::string(field.name_string()), std::string(field.value()));
      }
      head += "\r\n";
    }
    for (std::size_t at = 0; at < body.size(); at += 2 * kChunkBytes) {
      sendAndWait(std::exchange(head, "") +
                  chunkOf(std::string_view(body).substr(at, 2 * kChunkBytes)));
    }
    body.clear();
  }

  void sendLastChunk(const HttpResponse& response) {
    auto text = (response.body.empty() ? "" : chunkOf(response.body)) + "0\r\n";
    for (const auto& [name, value] : response.trailers) {
      text += fmt::format("{}: {}\r\n", name, printable(value));
    }
    sendAndWait(text + "\r\n");
  }

  void sendAndWait(const std::string& bytes) {
    auto promise = std::make_shared<std::promise<ErrorCode>>();
    auto sent = promise->get_future();
    asio::post(stream_.get_executor(), [this, &bytes, promise = std::move(promise)] {
      closeAt(Clock::now() + kResponseTime, &Counters::httpSlow);
      asio::async_write(stream_, asio::buffer(bytes),
                        [this, promise](ErrorCode error, std::size_t) {
                          timer_.expires_at(Clock::time_point::max());
                          promise->set_value(error);
                        });
    });
    while (sent.wait_for(100ms) != std::future_status::ready) {
      if (state_.hasStopped) {
        throw std::runtime_error("the server is stopping");
      }
    }
    if (sent.get()) {
      throw std::runtime_error("its client went away or stopped reading");
    }
  }

  static std::string chunkOf(std::string_view bytes) {
    return fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
  }

  void refuse(Counter counter, unsigned status, const std::string& why) {
    count(counter);
    respond(errorResponse(status, why));
  }

  void setHead(const HttpResponse& response) {
    response_ = {};
    response_.result(response.status);
    response_.set(http::field::content_type, printable(response.contentType));
    response_.set(http::field::cache_control, "no-store");
    response_.set("X-Content-Type-Options", "nosniff");
    for (const auto* fields : {&response.headers, &response.trailers}) {
      for (const auto& [name, value] : *fields) {
        response_.set(name, printable(value));
      }
    }
  }

  void respond(HttpResponse response) {
    std::string().swap(request_.body);
    state_.bodyBytes -= std::exchange(reservedBytes_, 0);
    setHead(response);
    // Only senders come back often enough for it to matter.
    response_.keep_alive(route_.lane == Lane::kUpload && parser_->is_done() &&
                         parser_->get().version() == 11 && parser_->keep_alive());
    response_.content_length(response.body.size());
    if (parser_->get().method() != http::verb::head) {
      response_.body() = std::move(response.body);
    }
    closeAt(Clock::now() + kResponseTime, &Counters::httpSlow);
    http::async_write(stream_, response_, then(&ServerConnection::onResponded));
  }

  void onResponded(ErrorCode error) {
    release();
    std::string().swap(response_.body());
    if (error) {
      return;
    }
    idling_ = state_.idle.insert(state_.idle.end(), &stream_);
    if (!response_.keep_alive()) {
      stream_.socket().shutdown(asio::socket_base::shutdown_send, error);
      closeAt(Clock::now() + kLinger);
      return discard({});
    }
    if (buffer_.size() > 0) {
      return onNextRequest({});
    }
    closeAt(Clock::now() + kKeepAlive);
    stream_.readSome(buffer_.prepare(512), [this, next = then(&ServerConnection::onNextRequest)](
                                               ErrorCode failure, std::size_t size) {
      buffer_.commit(size);
      next(failure, size);
    });
  }

  void onNextRequest(ErrorCode error) {
    if (!error) {
      closeAt(Clock::now() + kPatience, &Counters::httpSlow);
      readHeader({});
    }
  }

  // Closing over unread bytes would reset the connection, and the client could miss the response.
  void discard(ErrorCode error) {
    if (!error) {
      buffer_.clear();
      stream_.socket().async_read_some(buffer_.prepare(kReadBytes),
                                       then(&ServerConnection::discard));
    }
  }

  Stream stream_;
  ServerState& state_;
  asio::steady_timer timer_{stream_.get_executor()};
  std::optional<std::list<Stream*>::iterator> idling_;
  ServerState::Workers* workers_ = nullptr;
  std::size_t reservedBytes_ = 0;
  Clock::time_point bodyStart_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  HttpRequest request_;
  Route route_;
  std::function<bool()> isClientThere_;
  std::optional<QueryTurn> turn_;
  std::mutex working_;
  HttpResponse handled_;
  http::response<http::string_body> response_;
  bool isChunked_ = false;
};

}  // namespace

void serveConnection(Stream::Socket socket, ServerState& state) {
  std::make_shared<ServerConnection>(std::move(socket), state)->start();
}

}  // namespace hotframe
