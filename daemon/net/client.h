// An HTTP/1.1 client for one server, which keeps its connection between requests.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "daemon/net/address.h"
#include "daemon/net/message.h"
#include "daemon/net/tls.h"

namespace hotframe {

struct ClientOptions {
  // An http:// or https:// URL, or else the path of a Unix socket.
  std::string server;
  // The authorities to trust instead of the system's.
  std::string caFile;
  // Sent with every request.
  HttpHeaders headers;
  std::uint64_t maxResponseBytes = std::uint64_t{2} << 30;
};

inline constexpr std::chrono::milliseconds kNoTimeout{0};

// Gets the response so far, which has no body, and the next bytes of that.
using BodyReceiver = std::function<void(const HttpResponse&, std::string_view)>;

// One thread at a time. It follows no redirects. It uses the proxy that the usual variables name,
// but never for loopback or a Unix socket.
class HttpClient {
 public:
  // Throws UsageError for a bad URL. It does not connect yet.
  explicit HttpClient(ClientOptions options);

  // Throws std::system_error if no response came, and std::runtime_error for a certificate that is
  // not trusted or a proxy's refusal. If a kept connection turns out to be closed, the request is
  // sent once more on a new one, so it must be harmless to repeat.
  //
  // A receiver takes the body if the status is 200. That may then have any length, and the timeout
  // is for a silence. What the receiver throws is passed on.
  HttpResponse send(const HttpRequest& request, std::chrono::milliseconds timeout,
                    const BodyReceiver& receiver = nullptr);

  // The next request goes on a new connection, and so is sent at most once.
  void disconnect() { reconnect_ = true; }

  // How long the last response asked its client to wait, or zero.
  std::chrono::seconds retryAfter() const { return retryAfter_; }

  // Makes this and every later request fail. Any thread.
  void cancel();

 private:
  class Transfer;

  ClientOptions options_;
  std::optional<Url> url_;
  std::optional<Tls> tls_;
  std::unique_ptr<void, void (*)(void*)> pool_;  // libcurl's multi handle
  bool reconnect_ = false;
  std::chrono::seconds retryAfter_{};
  std::atomic<bool> cancelled_ = false;
};

inline bool isUrl(std::string_view server) { return server.find("://") != std::string_view::npos; }

}  // namespace hotframe
