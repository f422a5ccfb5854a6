// Keeps up one shard, on threads of its own. Any thread may call it.
#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "daemon/clickhouse/clickhouse_store.h"
#include "daemon/clickhouse/shard.h"
#include "daemon/clickhouse/upkeep.h"

namespace hotframe::clickhouse {

class Maintainer {
 public:
  Maintainer(Shard& shard, Pace pace, std::function<Retention()> retention)
      : shard_(shard), pace_(pace), retention_(std::move(retention)) {}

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
  bool rollUp(Task task, Second now);
  void endEpochThatIsAhead(Second now);
  void repeat(Task task, const std::stop_token& stop);

  Shard& shard_;
  Pace pace_;
  std::function<Retention()> retention_;
  std::atomic<std::uint64_t> rollUps_ = 0;
  std::atomic<std::uint64_t> failures_ = 0;
  // How long the last roll-up of each kind took, whether or not it worked.
  std::array<std::atomic<Timeout>, kTasks> took_{};
  // The newest epoch, and when the minutes' thread first saw it.
  Epoch epoch_ = 0;
  std::chrono::steady_clock::time_point epochSeen_;
  mutable std::mutex mutex_;
  std::array<std::string, kTasks> errors_;
  std::vector<std::jthread> threads_;
};

}  // namespace hotframe::clickhouse
