#include "agent/core/calls/server_name.h"

#include <algorithm>
#include <charconv>

#include "proto/cut_text.h"
#include "proto/route_shape.h"

namespace hotframe::agent {
namespace {

constexpr std::size_t kMaxServerBytes = 256;
constexpr std::string_view kWhiteSpace = " \t\n\r\f\v";

bool consistsOf(std::string_view text, std::string_view symbols) {
  return std::ranges::all_of(
      text, [&](char c) { return route::isAlphanumeric(c) || symbols.find(c) != symbols.npos; });
}

// -1 if it is none.
std::int64_t portOf(std::string_view digits) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  return error == std::errc() && end == digits.end() ? port : -1;
}

std::string_view withoutBlanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kWhiteSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kWhiteSpace) + 1);
}

// The last of a name counts, and two semicolons stand for one.
std::string_view valueInDataSource(std::string_view source, std::string_view names) {
  std::string_view found;
  while (!source.empty()) {
    const std::string_view name = withoutBlanks(route::takeUntil(source, '='));
    std::size_t end = source.find(';');
    while (end != source.npos && source.substr(end).starts_with(";;")) {
      end = source.find(';', end + 2);
    }
    const std::string_view value = source.substr(0, end);
    // ODBC's braces can hide a semicolon.
    if (value.find('{') != value.npos && !value.ends_with('}')) {
      break;
    }
    found = route::isListed(name, names) ? withoutBlanks(value) : found;
    source.remove_prefix(std::min(value.size() + 1, source.size()));
  }
  return found;
}

// With its escapes still in it.
std::string_view takePostgresValue(std::string_view& rest) {
  rest = withoutBlanks(rest);
  const bool quoted = rest.starts_with('\'');
  rest.remove_prefix(quoted ? 1 : 0);
  std::size_t end = 0;
  while (end < rest.size() &&
         (quoted ? rest[end] != '\'' : kWhiteSpace.find(rest[end]) == rest.npos)) {
    end += rest[end] == '\\' ? 2 : 1;
  }
  const std::string_view value = rest.substr(0, end);
  rest.remove_prefix(std::min(end + 1, rest.size()));
  return value;
}

}  // namespace

std::string serverName(std::string_view host, std::int64_t port) {
  if (const std::size_t scheme = host.find("://"); scheme != host.npos) {
    host.remove_prefix(scheme + 3);
  }
  if (host.size() > kMaxServerBytes) {
    return {};
  }
  if (host.starts_with('/')) {
    return std::string(consistsOf(host, "/._-:") ? host : "");
  }
  // To libpq, the credentials of a URI may have a question mark.
  host = host.substr(0, host.find('/'));
  host.remove_prefix(host.rfind('@') + 1);
  host = host.substr(0, host.find('?'));
  const bool isBareIpv6 = !host.starts_with('[') && std::ranges::count(host, ':') > 1;
  if (const std::size_t colon = host.rfind(':');
      colon != host.npos && !isBareIpv6 && !host.ends_with(']')) {
    const std::int64_t own = portOf(host.substr(colon + 1));
    if (own < 0) {
      return {};
    }
    port = own;
    host = host.substr(0, colon);
  }
  const auto isInIpv6 = [](char c) { return route::isHex(c) || c == ':' || c == '.'; };
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const std::string_view inner = bracketed ? host.substr(1, host.size() - 2) : host;
  if (inner.empty() ||
      !(bracketed || isBareIpv6 ? std::ranges::all_of(inner, isInIpv6) : consistsOf(host, "._-"))) {
    return {};
  }
  std::string name(isBareIpv6 ? "[" : "");
  std::ranges::transform(host, std::back_inserter(name), route::toLower);
  name += isBareIpv6 ? "]" : "";
  return port > 0 ? name.append(":").append(std::to_string(port)) : name;
}

std::string mysqlServerName(std::string_view host, std::int64_t port, std::string_view socket) {
  constexpr std::int64_t kUsualPort = 3306;
  host.remove_prefix(host.starts_with("p:") ? 2 : 0);
  if (host.empty() || route::isListed(host, "localhost")) {
    return socket.starts_with('/') ? serverName(socket) : "localhost";
  }
  return serverName(host, port > 0 ? port : kUsualPort);
}

std::string serverNameOfDataSource(std::string_view driver, std::string_view source) {
  if (driver == "sqlite") {
    return sqliteDatabaseName(source);
  }
  if (driver == "pgsql") {
    std::string connection(source);
    std::ranges::replace(connection, ';', ' ');
    return postgresServerName(connection);
  }
  const std::int64_t port = portOf(valueInDataSource(source, "port"));
  if (driver == "mysql") {
    return mysqlServerName(valueInDataSource(source, "host"), port,
                           valueInDataSource(source, "unix_socket"));
  }
  return serverName(valueInDataSource(source, "host server"), port);
}

std::string postgresServerName(std::string_view connection) {
  constexpr std::int64_t kUsualPort = 5432;
  if (connection.starts_with("postgres://") || connection.starts_with("postgresql://")) {
    const bool hasHost = !connection.substr(connection.find("//") + 2).starts_with('/');
    return hasHost ? serverName(connection, kUsualPort) : "localhost";
  }
  std::string_view host = "localhost";
  std::int64_t port = kUsualPort;
  while (!connection.empty()) {
    const std::string_view key = withoutBlanks(route::takeUntil(connection, '='));
    std::string_view values = takePostgresValue(connection);
    // Of several servers, the first is the one that is tried first.
    const std::string_view value = route::takeUntil(values, ',');
    host = key == "host" || (key == "hostaddr" && host == "localhost") ? value : host;
    port = key == "port" ? portOf(value) : port;
  }
  return serverName(host, port);
}

std::string sessionServerName(std::string_view path) {
  // That of a Redis cluster is all parameters.
  constexpr std::string_view kSeed = "seed[]=";
  if (const std::size_t seed = path.find(kSeed); seed != path.npos) {
    path.remove_prefix(seed + kSeed.size());
  }
  path = withoutBlanks(path);
  path = path.substr(0, path.find_first_of("?&, "));
  // Memcached's may end in a weight.
  const bool hasWeight =
      std::ranges::count(path, ':') == 2 && path.find_first_of("/[@") == path.npos;
  return serverName(hasWeight ? path.substr(0, path.rfind(':')) : path);
}

// A URI's parameters can hold the key of an encrypted database.
std::string sqliteDatabaseName(std::string_view file) {
  if (file.starts_with("file:")) {
    file = file.substr(0, file.find_first_of("?#")).substr(file.starts_with("file://") ? 7 : 5);
  }
  return std::string(file.empty() ? ":memory:" : cutText(file, kMaxServerBytes));
}

}  // namespace hotframe::agent
