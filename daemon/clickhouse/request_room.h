// Bounds the room of the requests that are held only for the last minutes. A ClickHouse store has
// no size, so each host may bring as many as a store of the daemon's --max-size would hold. Any
// thread.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "daemon/profile/profile.h"
#include "daemon/store/retention.h"

namespace hotframe::clickhouse {

class RequestRoom {
 public:
  explicit RequestRoom(std::function<Retention()> retention) : retention_(std::move(retention)) {}

  // For such requests of one host's segment.
  struct Claim {
    std::string host;
    std::uint64_t requests = 0;
    std::uint64_t bytes = 0;
    bool fits = false;
  };
  Claim claim(const Profile& segment, Second now);
  // Once the segment is stored. It counts the requests that did not fit.
  void settle(const Claim& claim);

 private:
  std::function<Retention()> retention_;
  std::mutex mutex_;
  Second since_;
  std::map<std::string, std::uint64_t> bytes_;  // by host
};

}  // namespace hotframe::clickhouse
