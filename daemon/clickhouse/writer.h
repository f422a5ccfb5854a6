// Stores what many hosts send to one shard in few commits. One starts each second. Where it takes
// longer than that, the next is made beside it on another thread.
#pragma once

#include <condition_variable>
#include <future>
#include <thread>

#include "daemon/clickhouse/clickhouse_store.h"
#include "daemon/clickhouse/name_writer.h"
#include "daemon/clickhouse/request_room.h"
#include "daemon/clickhouse/shard.h"

namespace hotframe::clickhouse {

class Writer {
 public:
  // `cursors` gives those for which new segments are queued.
  Writer(Shard& shard, Pace pace, RequestRoom& room,
         std::function<std::vector<std::string>()> cursors);

  // A query waits for the daemon's own samples, so they bring the next commit forward.
  enum class Haste { kInTurn, kSoon };

  // Returns how many segments were new, once all are stored. Throws UnavailableError, and then
  // the first ones may be stored all the same. Any thread.
  std::size_t store(Delivery delivery, Haste haste = Haste::kInTurn);

 private:
  struct Job : Delivery {
    std::size_t bytes = 0;
    // These belong to the thread that has taken it.
    std::size_t done = 0;
    std::size_t fresh = 0;
    std::promise<std::size_t> outcome;
  };
  using Jobs = std::vector<std::shared_ptr<Job>>;

  void run(const std::stop_token& stop);
  Jobs takeJobs();
  void write(Jobs& jobs, StoredNames& names);
  bool tryCommit(Server& server, const Jobs& jobs, StoredNames& names);

  Shard& shard_;
  Pace pace_;
  RequestRoom& room_;
  std::function<std::vector<std::string>()> cursors_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::shared_ptr<Job>> waiting_;
  std::size_t waitingBytes_ = 0;
  std::chrono::steady_clock::time_point lastStart_;
  std::chrono::steady_clock::time_point nextStart_;
  // No commit may count on names that another is still storing, so each borrows a set of its own.
  std::vector<StoredNames> spareNames_;

  std::vector<std::jthread> threads_;
};

}  // namespace hotframe::clickhouse
