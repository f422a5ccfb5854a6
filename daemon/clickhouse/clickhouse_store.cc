#include "daemon/clickhouse/clickhouse_store.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/clickhouse/cluster_source.h"
#include "daemon/clickhouse/maintainer.h"
#include "daemon/clickhouse/push_queue.h"
#include "daemon/clickhouse/sql.h"
#include "daemon/clickhouse/writer.h"
#include "daemon/net/unavailable.h"
#include "daemon/os/log.h"
#include "daemon/store/codec/segment.h"

namespace hotframe::clickhouse {
namespace {

class ShardedStore final : public ClickHouseStore {
 public:
  ShardedStore(const Options& options, std::string host, Retention retention, QueryLimits limits,
               Pace pace)
      : url_(options.url),
        host_(std::move(host)),
        pace_(pace),
        shards_(openShards(options)),
        source_(shards_, limits, retention),
        room_([this] { return source_.retention(); }) {
    for (auto& shard : shards_) {
      writers_.emplace_back(shard, pace, room_, [this] { return queueingCursors(); });
      maintainers_.emplace_back(shard, pace, [this] { return source_.retention(); });
    }
  }
  ~ShardedStore() override { cancelQueries(); }

  // It is new at each start, so agents expect no account to have been kept.
  std::string id() const override { return id_; }
  std::map<AgentKey, Account> accounts() const override { return {}; }
  void append(const Profile& profile, const AccountChanges& /*changes*/) override {
    if (!profile.records.empty()) {
      ++sequence_;
      writers_[shardOf(id_, shards_.size())].store(
          {.segments = {{.origin = id_,
                         .sequence = sequence_,
                         .blob = encodeSegment(id_, sequence_, profile)}}},
          Writer::Haste::kSoon);
    }
  }

  std::size_t receive(const HostRecord& from,
                      const std::vector<CheckedSegment>& segments) override {
    const auto fresh = deliver({{from}, segments});
    received_ += fresh;
    repeated_ += segments.size() - fresh;
    return fresh;
  }

  bool waitsForOthers() const override { return true; }

  // A report goes with the last segment, so that a host mostly needs one shard to be up.
  std::size_t deliver(Delivery delivery) override {
    std::map<std::size_t, Delivery> shares;
    for (auto& record : delivery.hosts) {
      const auto& key = delivery.segments.empty() ? record.host : delivery.segments.back().origin;
      shares[shardOf(key, shards_.size())].hosts.push_back(std::move(record));
    }
    for (auto& segment : delivery.segments) {
      shares[shardOf(segment.origin, shards_.size())].segments.push_back(std::move(segment));
    }
    std::size_t fresh = 0;
    for (auto& [shard, share] : shares) {
      fresh += writers_[shard].store(std::move(share));
    }
    return fresh;
  }

  bool hasHeardFrom(const std::string& storeId) override {
    const auto sql = fmt::format(
        "SELECT 1 FROM ({} UNION ALL SELECT origin, sequence FROM origins) "
        "WHERE position(origin, {}) = 1 LIMIT 1",
        selectSequences(0), literal(storeId));
    return std::ranges::any_of(
        shards_, [&](Shard& shard) { return shard.server().select(sql, 6 * kBrief).more(); });
  }

  Outbox& outbox(const std::string& cursor) override {
    const std::lock_guard lock(queuesMutex_);
    return queues_.try_emplace(cursor, shards_, cursor, id_, pace_).first->second;
  }

  Selection aggregate(const Selector& selector, Grouping grouping) const override {
    return source_.aggregate(selector, grouping);
  }
  Selection findRequests(const RequestSearch& search) const override {
    return source_.findRequests(search);
  }
  std::optional<Second> whenSeen(const std::string& id) const override {
    return source_.whenSeen(id);
  }
  Period period() const override { return source_.period(); }
  std::chrono::seconds resolution(Second since, Second until) const override {
    return source_.resolution(since, until);
  }
  std::vector<HostRecord> hosts() const override { return source_.hosts(); }

  StoreSummary summary() const override {
    StoreSummary summary{url_};
    source_.describe(summary);
    for (const auto& maintainer : maintainers_) {
      maintainer.describe(summary);
    }
    summary.counters.receivedSegments = received_;
    summary.counters.repeatedSegments = repeated_;
    return summary;
  }

  std::string problem() const override {
    const bool anyUp = std::any_of(maintainers_.begin(), maintainers_.end(),
                                   [](const Maintainer& each) { return each.outage().empty(); });
    return anyUp ? "" : maintainers_.front().outage();
  }

  void startMaintenance() override {
    for (auto& maintainer : maintainers_) {
      maintainer.start();
    }
  }
  void maintain(Second now) override {
    for (auto& maintainer : maintainers_) {
      maintainer.catchUp(now);
    }
  }
  void setRetention(Retention retention) override { source_.setRetention(retention); }

  // Writes end too. Their hosts send them again.
  void cancelQueries() override {
    for (auto& shard : shards_) {
      shard.unverified().cancel();
    }
  }
  void setLogin(const Login& login) override {
    for (auto& shard : shards_) {
      shard.unverified().setLogin(login);
    }
  }

  std::vector<Pause> pauses() const override {
    std::vector<Pause> pauses;
    try {
      auto row = ownServer().select("SELECT argMax(pauses, saved_ns) FROM pauses WHERE host = " +
                                    literal(host_));
      for (RowReader list(row.get<std::string>()); list.more();) {
        const auto service = list.get<std::vector<std::string>>();
        const auto since = list.get<Time>();
        const auto until = list.get<std::vector<Time>>();
        pauses.push_back({service.empty() ? std::nullopt : std::optional(service[0]), since,
                          until.empty() ? std::nullopt : std::optional(until[0])});
      }
    } catch (const UnavailableError& error) {
      logWarning(std::string("any pause from before this start is over: ") + error.what());
    }
    return pauses;
  }

  void savePauses(const std::vector<Pause>& pauses) override {
    const auto listOf = [](const auto& maybe) {
      return maybe ? std::vector{*maybe} : decltype(std::vector{*maybe})();
    };
    RowWriter list;
    for (const auto& pause : pauses) {
      list.put(listOf(pause.service), pause.since, listOf(pause.until));
    }
    RowWriter row;
    row.put(host_, Time(std::chrono::system_clock::now()), list.bytes());
    ownServer().insert("pauses", row.take());
  }

 private:
  // The first, which stays the first when others are added.
  Server& ownServer() const { return shards_.front().server(); }

  std::vector<std::string> queueingCursors() {
    std::vector<std::string> cursors;
    const std::lock_guard lock(queuesMutex_);
    for (const auto& [cursor, queue] : queues_) {
      if (queue.isQueueing()) {
        cursors.push_back(cursor);
      }
    }
    return cursors;
  }

  std::string url_;
  std::string host_;
  Pace pace_;
  std::string id_ = newStoreId();
  std::uint64_t sequence_ = 0;
  std::atomic<std::uint64_t> received_ = 0;
  std::atomic<std::uint64_t> repeated_ = 0;
  mutable std::deque<Shard> shards_;
  ClusterSource source_;
  RequestRoom room_;
  std::mutex queuesMutex_;
  std::map<std::string, PushQueue> queues_;
  std::deque<Writer> writers_;
  std::deque<Maintainer> maintainers_;
};

}  // namespace

std::unique_ptr<ClickHouseStore> openStore(const Options& options, const std::string& host,
                                           Retention retention, QueryLimits limits, Pace pace) {
  return std::make_unique<ShardedStore>(options, host, retention, limits, pace);
}

}  // namespace hotframe::clickhouse
