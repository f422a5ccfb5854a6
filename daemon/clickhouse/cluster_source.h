// Puts each question to all shards at once, and merges their answers. One that is down makes the
// answer partial, and if all are, that is an error.
#pragma once

#include "daemon/clickhouse/shard.h"
#include "daemon/store/store.h"

namespace hotframe::clickhouse {

// Any thread may call it.
class ClusterSource final : public Source {
 public:
  ClusterSource(std::deque<Shard>& shards, QueryLimits limits, Retention retention)
      : shards_(shards), limits_(limits), retention_(retention) {}

  Selection aggregate(const Selector& selector, Grouping grouping) const override;
  Selection findRequests(const RequestSearch& search) const override;
  std::optional<Second> whenSeen(const std::string& id) const override;
  Period period() const override;
  std::chrono::seconds resolution(Second since, Second until) const override;

  // Throws if any shard is down.
  std::vector<HostRecord> hosts() const;
  // A shard that is down is its `error`.
  void describe(StoreSummary& summary) const;

  Retention retention() const;
  void setRetention(Retention retention);

 private:
  Selection ask(const auto& question, std::string& outage, const Asker* asker = nullptr) const;
  // Partitions are dropped a day at a time. What they hold from before this is not shown.
  Second horizon() const;
  Selector withinRetention(Selector selector) const;

  std::deque<Shard>& shards_;
  QueryLimits limits_;
  mutable std::atomic<std::uint64_t> queriesOverLimit_ = 0;
  mutable std::mutex mutex_;
  Retention retention_;
};

}  // namespace hotframe::clickhouse
