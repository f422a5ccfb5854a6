// Keeps up one shard, on threads of its own. Any thread may call it.
#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "daemon/clickhouse/shard.h"
#include "daemon/store/store.h"

namespace hotframe::clickhouse {

class Maintainer {
 public:
  Maintainer(Shard& shard, std::function<Retention()> retention)
      : shard_(shard), retention_(std::move(retention)) {}

  void start();
  // Does all that is due at this time, on the caller's thread.
  void catchUp(Second now);

  // Why the shard cannot be used, as last found.
  std::string outage() const;
  // Adds its counts, and why its work fails if it does.
  void describe(StoreSummary& summary) const;

 private:
  // An hour's roll-up takes long, and must hold up neither the minutes' nor the watch.
  enum Task : std::uint8_t { kWatch, kMinutes, kHours, kTasks };

  // Returns whether there may be more to do.
  bool step(Task task, std::optional<Second> now);
  void repeat(Task task, const std::stop_token& stop);

  Shard& shard_;
  std::function<Retention()> retention_;
  std::atomic<std::uint64_t> rollUps_ = 0;
  std::atomic<std::uint64_t> failures_ = 0;
  mutable std::mutex mutex_;
  std::array<std::string, kTasks> errors_;
  std::vector<std::jthread> threads_;
};

}  // namespace hotframe::clickhouse
