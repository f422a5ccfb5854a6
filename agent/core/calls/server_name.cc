#include "agent/core/calls/server_name.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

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

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): libpq is about to
  return value != nullptr ? value : "";
}

// In order, since programs shuffle them.
std::string groupName(std::string_view kind, std::vector<std::string> servers) {
  constexpr std::size_t kMostNamed = 3;
  const std::size_t count = servers.size();
  std::erase(servers, "");
  std::ranges::sort(servers);
  servers.resize(std::min(servers.size(), kMostNamed));
  std::string name;
  for (const std::string& server : servers) {
    name.append(name.empty() ? kind : ", ").append(server);
  }
  return name.empty() || count == servers.size()
             ? name
             : name + " and " + std::to_string(count - servers.size()) + " more";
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
  // The credentials may have a question mark.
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
  std::string_view hosts;
  std::string_view addresses;
  std::string_view ports;
  std::string_view service = variable("PGSERVICE");
  const auto note = [&](std::string_view key, std::string_view value) {
    hosts = key == "host" ? value : hosts;
    addresses = key == "hostaddr" ? value : addresses;
    ports = key == "port" ? value : ports;
    service = key == "service" ? value : service;
  };
  if (connection.starts_with("postgres://") || connection.starts_with("postgresql://")) {
    connection.remove_prefix(connection.find("//") + 2);
    // To libpq, the credentials may have a question mark.
    connection.remove_prefix(connection.substr(0, connection.find('/')).rfind('@') + 1);
    hosts = connection.substr(0, connection.find_first_of("/?"));
    for (route::takeUntil(connection, '?'); !connection.empty();) {
      const std::string_view key = route::takeUntil(connection, '=');
      note(key, route::takeUntil(connection, '&'));
    }
  }
  while (!connection.empty()) {
    const std::string_view key = withoutBlanks(route::takeUntil(connection, '='));
    note(key, takePostgresValue(connection));
  }
  hosts = hosts.empty() ? addresses : hosts;
  if (hosts.empty() && !service.empty()) {
    return {};  // a file names its server
  }
  hosts = hosts.empty() ? variable("PGHOST") : hosts;
  hosts = hosts.empty() ? "localhost" : hosts;
  ports = ports.empty() ? variable("PGPORT") : ports;
  const bool sharePort = ports.find(',') == ports.npos;
  std::vector<std::string> servers;
  while (!hosts.empty()) {
    const std::string_view port = sharePort ? ports : route::takeUntil(ports, ',');
    servers.push_back(
        serverName(route::takeUntil(hosts, ','), port.empty() ? kUsualPort : portOf(port)));
  }
  return poolName(std::move(servers));
}

std::string sessionServerName(std::string_view path) {
  // That of a Redis cluster is all parameters.
  constexpr std::string_view kSeed = "seed[]=";
  const bool isCluster = path.find(kSeed) != path.npos;
  std::vector<std::string> servers;
  while (!path.empty()) {
    std::string_view server = withoutBlanks(route::takeUntil(path, isCluster ? '&' : ','));
    if (server.empty() || (isCluster && !server.starts_with(kSeed))) {
      continue;
    }
    server.remove_prefix(isCluster ? kSeed.size() : 0);
    // To phpredis, a space parts servers too.
    const std::size_t space = server.find(' ');
    if (space != server.npos && !isCluster) {
      path = {server.begin() + space, path.empty() ? server.end() : path.end()};
    }
    server = server.substr(0, server.find_first_of("?& "));
    // Memcached's may end in a weight.
    const bool hasWeight =
        std::ranges::count(server, ':') == 2 && server.find_first_of("/[@") == server.npos;
    servers.push_back(serverName(hasWeight ? server.substr(0, server.rfind(':')) : server));
  }
  return isCluster ? clusterName(std::move(servers)) : poolName(std::move(servers));
}

std::string poolName(std::vector<std::string> servers) {
  return servers.size() == 1 ? servers.front() : groupName("pool of ", std::move(servers));
}

std::string clusterName(std::vector<std::string> seeds) {
  return groupName("cluster of ", std::move(seeds));
}

// A URI's parameters can hold the key of an encrypted database.
std::string sqliteDatabaseName(std::string_view file) {
  if (file.starts_with("file:")) {
    file = file.substr(0, file.find_first_of("?#")).substr(file.starts_with("file://") ? 7 : 5);
  }
  return std::string(file.empty() ? ":memory:" : cutText(file, kMaxServerBytes));
}

}  // namespace hotframe::agent
