#include "daemon/clickhouse/maintainer.h"

#include <absl/cleanup/cleanup.h>

#include <random>

#include "daemon/os/log.h"
#include "daemon/os/memory_shortage.h"

namespace hotframe::clickhouse {

void Maintainer::start() {
  for (const auto task : {kWatch, kMinutes, kHours}) {
    threads_.emplace_back([this, task](const std::stop_token& stop) {
      retryWhileOutOfMemory([&] { repeat(task, stop); });
    });
  }
}

void Maintainer::catchUp(Second now) {
  for (const auto task : {kMinutes, kHours}) {
    while (step(task, now)) {
    }
  }
}

// The time is the server's, so that all daemons agree.
bool Maintainer::step(Task task, std::optional<Second> now) {
  if (task == kWatch) {
    shard_.verify();
    return false;
  }
  auto& server = shard_.server();
  const auto time = now ? *now : server.select("SELECT now()").get<Second>();
  // Before the roll-up, which may need the room.
  if (task == kHours) {
    dropExpired(server, time, now ? Clock::kRight : Clock::kInDoubt, retention_());
  } else if (!now) {
    endEpochThatIsAhead(time);
  }
  return rollUp(task, time) || (task == kHours && makeMissingBlocks(server));
}

// A roll-up that is merely large must not fail for ever, so each has twice as long as the last
// took.
bool Maintainer::rollUp(Task task, Second now) {
  const Timeout least = std::chrono::minutes(task == kMinutes ? 5 : 20);
  auto& took = took_.at(task);
  const auto began = std::chrono::steady_clock::now();
  const auto deadline = began + std::clamp<Timeout>(2 * took.load(), least, 16 * least);
  bool tried = true;
  const absl::Cleanup note = [&] {
    if (tried) {
      took = std::chrono::ceil<Timeout>(std::chrono::steady_clock::now() - began);
    }
  };
  auto& server = shard_.server();
  tried = task == kMinutes ? rollUpMinutes(server, now, deadline) : rollUpHour(server, deadline);
  rollUps_ += tried ? 1 : 0;
  return tried;
}

// Until the clock reached it, nothing would become hours and no seconds would be dropped.
void Maintainer::endEpochThatIsAhead(Second now) {
  auto& server = shard_.server();
  const auto epoch = readHead(server).epoch;
  const auto moment = std::chrono::steady_clock::now();
  if (std::exchange(epoch_, epoch) != epoch) {
    epochSeen_ = moment;
  } else if (epoch > epochOf(now) + 1 && moment - epochSeen_ >= pace_.epoch) {
    beginEpoch(server, epoch + 1);
  }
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
