// Which server or database a connection goes to, without the credentials that stand beside it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hotframe::agent {

// "host:port", or the path of a socket. Empty if `host` is neither. It may have a scheme, and a
// port of its own, which goes before `port`. A port of 0 is left out.
std::string serverName(std::string_view host, std::int64_t port = 0);

// `host` may have mysqli's prefix for persistent connections.
std::string mysqlServerName(std::string_view host, std::int64_t port, std::string_view socket);
// From what follows the driver's name in one of PDO's data sources.
std::string serverNameOfDataSource(std::string_view driver, std::string_view source);
// From libpq's connection string or URI, and what its variables in the environment add.
std::string postgresServerName(std::string_view connection);
std::string sqliteDatabaseName(std::string_view file);
// From a session.save_path of Redis or Memcached.
std::string sessionServerName(std::string_view path);

// For calls that go to any or several of them, as the extension chooses. A pool of one is that
// server. A cluster has more nodes than those that the program names.
std::string poolName(std::vector<std::string> servers);
std::string clusterName(std::vector<std::string> seeds);

}  // namespace hotframe::agent
