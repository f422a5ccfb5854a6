// What has yet to be pushed to one receiver. The central daemons share it, and the one that holds a
// shard's lease sends that shard's part.
//
// A commit's segments go to the table `unsent` before it is made, and a row of `queued` names each
// cursor that wants them. A cursor is the number of the last commit that was pushed.
#pragma once

#include <condition_variable>
#include <thread>

#include "daemon/clickhouse/clickhouse_store.h"
#include "daemon/clickhouse/commit.h"
#include "daemon/clickhouse/shard.h"

namespace hotframe::clickhouse {

class PushQueue final : public Outbox {
 public:
  // `holder` tells this daemon from the others.
  PushQueue(std::deque<Shard>& shards, std::string cursor, std::string holder, Pace pace);

  // Each daemon queues what it receives itself, while this is on.
  void setQueueing(bool on) override;
  bool isQueueing() const { return queueing_; }
  // Whole commits of one shard.
  Unsent offer(std::size_t maxBytes) override;
  bool stillOffers() const override { return turns_[offeredShard_].term == offeredTerm_; }
  // If the shard is down, it is told before its next offer.
  void acknowledge(std::uint64_t through) override;
  void abandon(std::uint64_t through) override { acknowledge(through); }
  // Without the shards that are down, and empty while this daemon does not push.
  Backlog backlog() const override;

 private:
  struct Turn {
    // A lease's term goes up when it changes hands. It is 0 while another daemon has the lease.
    std::atomic<std::uint64_t> term = 0;
    std::uint64_t unsaved = 0;  // the sending thread's own: a cursor that the shard lacks
  };

  void keepLease(std::size_t shard, const std::stop_token& stop);
  std::uint64_t takeLease(Server& server) const;
  void saveCursor(std::size_t shard);
  Unsent offerOf(Server& server, std::size_t maxBytes) const;

  std::deque<Shard>& shards_;
  const std::string cursor_;
  const std::string holder_;
  const std::chrono::seconds lease_;
  std::atomic<bool> queueing_ = false;
  // The sending thread's own.
  std::size_t offeredShard_ = 0;
  std::uint64_t offeredTerm_ = 0;
  std::vector<Turn> turns_;            // by shard
  std::vector<std::jthread> keepers_;  // one for each shard, since a server may hang
};

// Before the commit is made.
void enqueue(Server& server, const Commit& commit, const std::vector<std::string>& cursors,
             const std::vector<std::string_view>& segments);

// The commits of seconds are soon dropped, so the queue needs its own copy of their order.
void copyOrderOfCommits(Server& server, Epoch ended);
// By epoch, the segments that wait for a cursor, once for each.
std::map<Epoch, std::uint64_t> countUnsent(Server& server);

}  // namespace hotframe::clickhouse
