// Where a ClickHouse store is, and how to get in.
#pragma once

#include "daemon/net/address.h"
#include "daemon/net/message.h"

namespace hotframe::clickhouse {

// Text that is empty is not set.
struct Options {
  std::string url;
  // The servers are those of this cluster, or else these, or else the URL's alone.
  std::string cluster;
  std::vector<std::string> shards;
  std::string credentialsFile;
  std::string caFile;
  bool allowPlainHttp = false;
};

struct Location {
  bool tls = false;
  HostPort server;  // with a port
  std::string database;
};

// clickhouse://HOST:PORT/DB, or clickhouse+https:// for TLS. Throws UsageError.
Location parseLocation(std::string_view url);

// Throws UsageError if that would cross a network unprotected without the options' consent.
void refusePlainHttp(const Options& options, const HostPort& server);

struct Login {
  HttpHeaders headers;
  std::string caFile;
};

// Checks the options and reads the files that they name. It connects to nothing.
Login loadLogin(const Options& options);

}  // namespace hotframe::clickhouse
