// HTTP requests and responses, as both the server and the client see them.
#pragma once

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
};

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string contentType = "application/json";
  HttpHeaders headers;
};

}  // namespace hotframe
