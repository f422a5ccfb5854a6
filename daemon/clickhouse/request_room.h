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

  // Whether there is room for such requests of one host's segment. If not, it counts them.
  bool take(const Profile& segment, Second now);

 private:
  std::function<Retention()> retention_;
  std::mutex mutex_;
  Second since_;
  std::map<std::string, std::uint64_t> bytes_;  // by host
};

}  // namespace hotframe::clickhouse
