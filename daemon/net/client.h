// An HTTP/1.1 client for one server, which keeps its connection between requests.
#pragma once

#include <chrono>
#include <memory>

#include "daemon/net/message.h"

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

// One thread at a time. It follows no redirects and uses no proxy.
class HttpClient {
 public:
  // Throws UsageError for a bad URL. It does not connect yet.
  explicit HttpClient(ClientOptions options);
  ~HttpClient();

  // Throws std::system_error if no response came, and std::runtime_error for a certificate that is
  // not trusted. If a kept connection turns out to be closed, the request is sent once more on a
  // new one, so it must be harmless to repeat.
  HttpResponse send(const HttpRequest& request, std::chrono::milliseconds timeout);

  // The next request goes on a new connection, and so is sent at most once.
  void disconnect();

  // Makes this and every later request fail. Any thread.
  void cancel();

 private:
  class Exchange;
  std::unique_ptr<Exchange> exchange_;
};

inline bool isUrl(std::string_view server) { return server.find("://") != std::string_view::npos; }

}  // namespace hotframe
