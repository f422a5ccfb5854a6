// Rows on their way into one table. Only a bounded amount of them waits in memory.
#pragma once

#include "daemon/clickhouse/server.h"

namespace hotframe::clickhouse {

class TableWriter {
 public:
  TableWriter(Server& server, std::string table) : server_(server), table_(std::move(table)) {}

  void add(const auto&... values) {
    rows_.put(values...);
    if (rows_.bytes().size() >= kMaxBytes) {
      flush();
    }
  }

  void flush() {
    if (!rows_.bytes().empty()) {
      server_.insert(table_, rows_.take());
    }
  }

 private:
  static constexpr std::size_t kMaxBytes = 30'000'000;

  Server& server_;
  std::string table_;
  RowWriter rows_;
};

}  // namespace hotframe::clickhouse
