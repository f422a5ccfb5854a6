#include "daemon/clickhouse/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "daemon/net/tls.h"
#include "daemon/os/text_file.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"

namespace hotframe::clickhouse {
namespace {

bool isDatabaseName(std::string_view name) {
  return !name.empty() && name.size() <= 64 && std::all_of(name.begin(), name.end(), [](char c) {
    return absl::ascii_isalnum(c) || c == '_';
  });
}

// No message shows what the file holds.
std::string readCredentials(const std::string& path) {
  const std::vector<std::string> lines =
      absl::StrSplit(readTextFile(path), absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  auto line = lines.size() == 1 ? std::string(absl::StripAsciiWhitespace(lines[0])) : "";
  if (line.find(':') == std::string::npos || line[0] == ':') {
    throw std::runtime_error(quote(path) + " must have one line, USER:PASSWORD");
  }
  return line;
}

}  // namespace

Location parseLocation(std::string_view url) {
  if (url.find('@') != std::string_view::npos) {
    throw UsageError(
        "a URL cannot hold a user or password: put them in clickhouse_credentials_file");
  }
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(std::string(url), absl::MaxSplits("://", 1));
  const auto scheme = absl::AsciiStrToLower(parts.first);
  const bool tls = scheme == "clickhouse+https";
  const std::vector<std::string> path = absl::StrSplit(parts.second, '/', absl::SkipEmpty());
  if ((!tls && scheme != "clickhouse") || path.size() != 2 || path[0][0] == ':') {
    throw UsageError(quote(url) +
                     " is neither a folder nor clickhouse://HOST:PORT/DATABASE, which with TLS "
                     "begins with clickhouse+https://");
  }
  if (!isDatabaseName(path[1])) {
    throw UsageError(quote(path[1]) +
                     " cannot be the database: use up to 64 letters, digits and underscores");
  }
  Location location{tls, parseHostPort(path[0]), path[1]};
  location.server.port = location.server.port.value_or(tls ? 8443 : 8123);
  return location;
}

void refusePlainHttp(const Options& options, const HostPort& server) {
  if (!parseLocation(options.url).tls && !isLoopback(server.host) && !options.allowPlainHttp) {
    throw UsageError(fmt::format(
        "ClickHouse at {} is beyond loopback, and needs TLS: use clickhouse+https://, or else "
        "allow_plain_http = true in the config",
        server.text()));
  }
}

Login loadLogin(const Options& options) {
  const auto location = parseLocation(options.url);
  if (!options.cluster.empty() && !options.shards.empty()) {
    throw UsageError("clickhouse_cluster and clickhouse_shards both name the servers: set one");
  }
  refusePlainHttp(options, location.server);
  for (const auto& shard : options.shards) {
    refusePlainHttp(options, parseHostPort(shard));
  }
  Login login{.caFile = options.caFile};
  if (location.tls) {
    Tls::forClient(options.caFile);
  }
  if (!options.credentialsFile.empty()) {
    login.headers.emplace_back(
        "Authorization", "Basic " + absl::Base64Escape(readCredentials(options.credentialsFile)));
  }
  return login;
}

}  // namespace hotframe::clickhouse
