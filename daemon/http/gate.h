// Who may do what on the TCP port. Any thread may call it.
#pragma once

#include <mutex>

#include "daemon/http/host.h"
#include "daemon/net/server.h"
#include "daemon/net/token.h"

namespace hotframe {

struct Access {
  std::vector<Token> sendTokens;
  std::vector<Token> readTokens;
  // Whether what has no tokens is open to everyone. If not, it is closed, unless there are no
  // tokens of either kind: then the port admits the users that the query socket admits.
  bool openWithoutTokens = false;
  // What the Host header may say, beside an IP address or "localhost". In lower case.
  std::vector<std::string> names;
};

class Gate {
 public:
  Gate(const Host& host, std::string querySocket)
      : host_(host), querySocket_(std::move(querySocket)) {}

  // It applies from the next request on, also on connections that are open.
  void setAccess(Access access);
  Route route(const HttpRequest& request) const;

 private:
  const Host& host_;
  const std::string querySocket_;
  mutable std::mutex mutex_;
  Access access_;
};

}  // namespace hotframe
