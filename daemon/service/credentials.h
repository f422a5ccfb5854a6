// The tokens and certificates that a config names, read from their files, and the rules on what may
// go without them.
#pragma once

#include "daemon/http/gate.h"
#include "daemon/net/address.h"
#include "daemon/net/client.h"
#include "daemon/service/config.h"

namespace hotframe {

struct Credentials {
  Access access;
  std::optional<Tls> tls;
  // For the central daemon, if this one forwards.
  std::unique_ptr<HttpClient> central;
  // By PushKind.
  std::array<std::unique_ptr<HttpClient>, 2> receivers;
  // For the store, if that is ClickHouse.
  std::optional<clickhouse::Login> database;
};

// `port` is where the daemon listens, if it does. Throws if a file cannot be used, or if data would
// cross a network unprotected without the config's consent.
Credentials loadCredentials(const Config& config, const std::optional<HostPort>& port);

}  // namespace hotframe
