// Stores what many hosts send to one shard in few commits, on a thread of its own.
#pragma once

#include <condition_variable>
#include <future>
#include <thread>

#include "daemon/clickhouse/clickhouse_store.h"
#include "daemon/clickhouse/name_writer.h"
#include "daemon/clickhouse/shard.h"

namespace hotframe::clickhouse {

class Writer {
 public:
  Writer(Shard& shard, Pace pace);

  // Returns how many segments were new, once all are stored. Throws UnavailableError, and then
  // the first ones may be stored all the same. Any thread.
  std::size_t store(Delivery delivery);

 private:
  struct Job : Delivery {
    std::size_t bytes = 0;
    // These belong to the writer's thread.
    std::size_t done = 0;
    std::size_t fresh = 0;
    std::promise<std::size_t> outcome;
  };
  using Jobs = std::vector<std::shared_ptr<Job>>;

  void run(const std::stop_token& stop);
  Jobs takeJobs();
  void write(Jobs& jobs);
  bool tryCommit(Server& server, const Jobs& jobs);

  Shard& shard_;
  Pace pace_;
  StoredNames storedNames_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::shared_ptr<Job>> waiting_;
  std::size_t waitingBytes_ = 0;

  std::jthread thread_;
};

}  // namespace hotframe::clickhouse
