// Copies an SQLite store into ClickHouse. Each hour of each host becomes a segment whose identity
// is always the same, so an import that is run again counts nothing twice.
#pragma once

#include "daemon/clickhouse/clickhouse_store.h"

namespace hotframe::clickhouse {

// An hour of one host, counted once for each host.
struct Imported {
  std::uint64_t copied = 0;
  std::uint64_t known = 0;    // from an earlier run
  std::uint64_t damaged = 0;  // copied as far as they could be read
};

// No daemon may be using the folder. Hours before `since` are left out. `progress` is told of each
// hour that is done, and how many of how many that makes.
Imported importStore(const std::string& folder, Second since, ClickHouseStore& target,
                     const std::function<void(Second, std::size_t, std::size_t)>& progress);

}  // namespace hotframe::clickhouse
