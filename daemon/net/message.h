// HTTP requests and responses, as both the server and the client see them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/os/unix_socket.h"

namespace hotframe {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

// The first value of that name, in any letter case, or "".
std::string headerOf(const HttpHeaders& headers, std::string_view name);

struct HttpRequest {
  std::string method;
  std::string target;
  HttpHeaders headers;
  std::string body;
  // The server fills in one of these: the process at a Unix socket, or an IP address.
  std::optional<Peer> peer;
  std::string address;
  // With an address: the user who connected, if that is known to be one of this host's.
  std::optional<uid_t> localUser;
  // Whether anybody still waits for the response. The server fills it in for its handlers, and a
  // client that is given it gives up once it says no. Any thread may call it. A server may also say
  // no to make room, and then calls the handler again later.
  std::function<bool()> isAwaited;
};

// It waits while the other side does not read, and throws if that has gone or stalled.
using BodySink = std::function<void(std::string_view)>;

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string contentType = "application/json";
  HttpHeaders headers;
  // For a server: makes a body of any length, in place of `body`, on a thread of the handler's
  // lane. It may change the response until it first calls the sink, and the trailers until it
  // returns.
  std::function<void(HttpResponse&, const BodySink&)> writeBody;
  // What became known only after the body. They go before headers of the same name.
  HttpHeaders trailers;
};

}  // namespace hotframe
