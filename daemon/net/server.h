// An HTTP/1.1 server on a Unix or TCP socket. One thread does all reading and writing, and the
// handlers run in lanes with threads of their own, so that no kind of work can starve another.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "daemon/net/message.h"
#include "daemon/net/tls.h"

namespace hotframe {

enum class Lane : std::uint8_t {
  kAtOnce,  // on the network's thread: the handler must not wait for anything
  kBrief,
  kQuery,
  kUpload,
};

// What to do with a request whose header has been read.
struct Route {
  Lane lane = Lane::kAtOnce;
  std::function<HttpResponse(const HttpRequest&)> handler;
  std::size_t maxBodyBytes = 0;
  // The handler is called this much later. The wait takes no thread.
  std::chrono::milliseconds delay{};
};

// Answers at once. Whatever body the request has is not read.
Route answerWith(HttpResponse response);

// A failure in the API's JSON.
HttpResponse errorResponse(unsigned status, std::string_view message);
// The same for the exception that is being handled, with the status that its type stands for.
HttpResponse responseToException();

class HttpServer {
 public:
  // It runs on the network's thread, and must not wait. Like a handler, it may throw.
  using Router = std::function<Route(const HttpRequest&)>;

  // The socket listens already, and stays the caller's. If uploads wait for one another, each that
  // is admitted gets a thread.
  HttpServer(int socket, Router router, std::optional<Tls> tls = std::nullopt,
             bool uploadsWait = false);
  // Waits for the handlers that are running.
  ~HttpServer();

  // For the connections that are made from now on. Any thread.
  void replaceTls(Tls tls);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace hotframe
