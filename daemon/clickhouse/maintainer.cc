#include "daemon/clickhouse/maintainer.h"

#include <random>

#include "daemon/clickhouse/upkeep.h"
#include "daemon/os/log.h"

namespace hotframe::clickhouse {

void Maintainer::start() {
  for (const auto task : {kWatch, kMinutes, kHours}) {
    threads_.emplace_back([this, task](const std::stop_token& stop) { repeat(task, stop); });
  }
}

void Maintainer::catchUp(Second now) {
  for (const auto task : {kMinutes, kHours}) {
    while (step(task, now)) {
    }
  }
}

// The time is the server's, so that no daemon with a wrong clock can drop the fleet's data.
bool Maintainer::step(Task task, std::optional<Second> now) {
  if (task == kWatch) {
    shard_.verify();
    return false;
  }
  auto& server = shard_.server();
  const auto time = now ? *now : server.select("SELECT now()").get<Second>();
  // Before the roll-up, which may need the room.
  if (task == kHours) {
    dropExpired(server, time, retention_());
  }
  const bool made = task == kMinutes ? rollUpMinutes(server, time) : rollUpHour(server);
  rollUps_ += made ? 1 : 0;
  return made;
}

// The waits are random, so that daemons seldom begin the same work at the same moment.
void Maintainer::repeat(Task task, const std::stop_token& stop) {
  std::minstd_rand random(std::random_device{}());
  for (LimitedLog log; !stop.stop_requested();) {
    bool more = false;
    std::string error;
    try {
      more = (task == kWatch || outage().empty()) && step(task, std::nullopt);
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    const Timeout pause(more ? 0 : (task == kHours ? 4 : 1) * (1000 + random() % 2000));
    std::unique_lock lock(mutex_);
    const auto before = std::exchange(errors_.at(task), error);
    failures_ += error.empty() ? 0 : 1;
    if (error != before && !error.empty() && !shard_.unverified().isCancelled()) {
      log.warn(task == kWatch ? error : "a roll-up or retention will be tried again: " + error);
    } else if (error != before && error.empty() && task == kWatch) {
      logInfo("ClickHouse at " + shard_.unverified().name() + " is back");
    }
    std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
  }
}

std::string Maintainer::outage() const {
  const std::lock_guard lock(mutex_);
  return errors_[kWatch];
}

void Maintainer::describe(StoreSummary& summary) const {
  summary.counters.compactions += rollUps_;
  summary.counters.maintenanceFailures += failures_;
  const std::lock_guard lock(mutex_);
  for (const auto& error : errors_) {
    summary.error = summary.error.empty() ? error : summary.error;
  }
}

}  // namespace hotframe::clickhouse
