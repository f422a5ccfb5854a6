// The store of a large fleet. All of its state is in ClickHouse, so any number of central daemons
// can share it. It pushes but does not forward, and has no limit on its size.
#pragma once

#include "daemon/clickhouse/options.h"
#include "daemon/store/store.h"

namespace hotframe::clickhouse {

struct Pace {
  // Between the starts of two commits to a shard, unless much is waiting.
  std::chrono::milliseconds interval = std::chrono::seconds(1);
  // A sender is told to try again after this, which is before a host stops waiting.
  std::chrono::milliseconds patience = std::chrono::seconds(12);
  // How long an epoch lasts that is ahead of the server's clock.
  std::chrono::milliseconds epoch = std::chrono::hours(1);
  // Another daemon takes over the pushing when the one that did it has been silent for this long.
  std::chrono::seconds lease = std::chrono::seconds(20);
};

struct Delivery {
  std::vector<HostRecord> hosts;
  std::vector<CheckedSegment> segments;
};

class ClickHouseStore : public Store {
 public:
  // `receive` for any number of hosts. Both wait for a commit, which many callers share. If they
  // throw UnavailableError, some segments may be stored, and are known when they come again.
  virtual std::size_t deliver(Delivery delivery) = 0;

  // Whether segments of that store have come here. Every shard has to be up.
  virtual bool hasHeardFrom(const std::string& storeId) = 0;

  virtual void setLogin(const Login& login) = 0;
};

// `host` names this daemon, whose pauses are kept apart from the others'.
std::unique_ptr<ClickHouseStore> openStore(const Options& options, const std::string& host,
                                           Retention retention, QueryLimits limits = {},
                                           Pace pace = {});

}  // namespace hotframe::clickhouse
