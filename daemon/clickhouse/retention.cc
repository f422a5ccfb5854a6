// Which partitions are dropped, and in what order.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "daemon/clickhouse/plan.h"
#include "daemon/clickhouse/push_queue.h"
#include "daemon/clickhouse/schema.h"
#include "daemon/clickhouse/sql.h"
#include "daemon/clickhouse/upkeep.h"
#include "daemon/os/counters.h"

namespace hotframe::clickhouse {
namespace {

using ByLevel = std::array<Epoch, kLevels.size()>;

// The oldest epoch that is not surely older than `age`. Each hour in which the store runs has an
// epoch, and a jump of the clock adds only one, so they are counted.
Epoch firstWithin(const std::vector<Commit>& commits, Second now, std::chrono::seconds age) {
  auto left = epochOf(now) - epochOf(now - age);
  auto first = commits.back().epoch;
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile std::views::reverse.
  for (auto commit = commits.rbegin(); commit != commits.rend(); ++commit) {
    // One that was ahead of the clock may have been shorter than an hour.
    const bool young =
        commit->epoch > epochOf(commit->made) && commit->made > now - age && commit->made <= now;
    if (commit->epoch < first && (left > 0 || young)) {
      left -= left > 0 ? 1 : 0;
      first = commit->epoch;
    }
  }
  return first;
}

// The first epoch of each level that has to stay. No level goes before a finer one, and nothing
// goes before its hour has been rolled up.
ByLevel firstKept(const std::vector<Commit>& commits, Second now, Clock clock,
                  const Retention& retention) {
  auto first = commits.back().epoch;
  for (const auto& commit : coverOf(commits, Level::kHours)) {
    first = commit.level == Level::kHours ? first : std::min(first, commit.epoch);
  }
  const auto keep = [&](Duration age) {
    const auto time = std::chrono::ceil<std::chrono::seconds>(std::min(age, retention.age));
    return first = std::min(first, clock == Clock::kRight ? epochOf(now - time)
                                                          : firstWithin(commits, now, time));
  };
  return {keep(retention.seconds), keep(retention.minutes),
          keep(retention.age) / kEpochsInDay * kEpochsInDay};
}

// A partition's id is its number, which in a data table follows the level and a dash.
struct Partition {
  std::string table;
  std::string id;
  std::uint64_t rows = 0;

  Epoch number() const {
    Epoch value = 0;
    std::from_chars(id.data() + (id.find('-') + 1), id.data() + id.size(), value);
    return value;
  }

  bool isByLevel() const {
    return table == "commits" || table == kBlocks ||
           std::ranges::any_of(dataTables(),
                               [&](const auto& data) { return data.name() == table; });
  }

  bool isOfQueue() const { return table == kUnsent || table.starts_with("queued"); }

  // As an SQL condition.
  std::string ownRows() const {
    if (isOfQueue()) {
      return fmt::format("epoch = {}", number());
    }
    if (!isByLevel()) {
      return fmt::format("{} = {}", table == "origins" ? "month" : "day", number());
    }
    return fmt::format("level = {} AND epoch >= {} AND epoch < {}", id[0], number(),
                       number() + (id[0] == '2' ? kEpochsInDay : 1));
  }

  // Hosts are dated by the clock, which the epochs may be ahead of.
  bool isExpired(const ByLevel& kept, Epoch byClock) const {
    if (isByLevel()) {
      return number() < kept.at(id[0] - '0');
    }
    if (table == "functions" || table == "stacks" || table == "contexts") {
      return number() < kept.back() / kEpochsInDay;
    }
    if (table == "hosts") {
      return number() < std::min(kept.back(), byClock) / kEpochsInDay;
    }
    // An origin is remembered for longer, in case its host was cut off for all that time.
    return table == "origins" && number() + 1 < kept.back() / kEpochsInMonth;
  }
};

// In old releases a drop waits for the roll-up of an hour, and inserts wait for the drop.
bool alter(Server& server, const std::string& table, const std::string& change) {
  return server.executeLocked("hours", fmt::format("ALTER TABLE {} {}", table, change),
                              Timeout(100), std::chrono::minutes(10));
}

// Returns whether its rows are gone. Before 23.12 no statement can lift the limit on a drop, but
// the server deletes any number of rows in the background, after which it is small.
bool drop(Server& server, const Partition& partition) {
  try {
    return alter(server, partition.table, "DROP PARTITION ID " + literal(partition.id));
  } catch (const ServerError& error) {
    if (error.code != ServerError::kTooLargeToDrop) {
      throw;
    }
  }
  if (partition.rows > 0 &&
      !server
           .select(fmt::format(
               "SELECT 1 FROM system.mutations WHERE database = {} AND table = {} AND NOT is_done",
               literal(server.database()), literal(partition.table)))
           .more()) {
    alter(server, partition.table, "DELETE WHERE " + partition.ownRows());
  }
  return partition.rows == 0;
}

// The queue of an epoch that has ended goes once it is pushed, or is older than `firstKept`.
void dropFromQueue(Server& server, std::vector<Partition> partitions, Epoch current,
                   Epoch firstKept) {
  std::erase_if(partitions,
                [&](const auto& it) { return !it.isOfQueue() || it.number() >= current; });
  if (partitions.empty()) {
    return;
  }
  auto unsent = countUnsent(server);
  std::set<Epoch> copied;
  for (const auto& partition : partitions) {
    if (partition.table == "queued_commits") {
      copied.insert(partition.number());
    }
  }
  for (const auto& [epoch, segments] : unsent) {
    if (epoch < current && !copied.contains(epoch)) {
      copyOrderOfCommits(server, epoch);
    }
  }
  for (const auto& partition : partitions) {
    const auto epoch = partition.number();
    if (unsent[epoch] == 0 || epoch < firstKept) {
      // Its segments must outlast the rows that name them.
      if (!drop(server, partition)) {
        break;
      }
      count(&Counters::unsentDropped, partition.table == "queued" ? unsent[epoch] : 0);
    }
  }
}

}  // namespace

// Commits go first, finest and oldest first, so that no reader counts on rows that are gone.
void dropExpired(Server& server, Second now, Clock clock, const Retention& retention) {
  const auto commits = readCommits(server);
  if (commits.empty()) {
    return;
  }
  const auto kept = firstKept(commits, now, clock, retention);
  const auto byClock = epochOf(secondOf(now - retention.age));
  std::vector<Partition> partitions;
  for (auto rows = server.select(
           "SELECT table, partition_id, sum(rows) FROM system.parts WHERE active AND database = " +
           literal(server.database()) +
           " GROUP BY table, partition_id ORDER BY table != 'commits', partition_id, table");
       rows.more();) {
    auto& partition = partitions.emplace_back();
    rows.read(partition.table, partition.id, partition.rows);
  }
  dropFromQueue(server, partitions, commits.back().epoch, kept.back());
  for (const auto& partition : partitions) {
    if (partition.isExpired(kept, byClock) && !drop(server, partition) &&
        partition.table == "commits") {
      break;
    }
  }
}

}  // namespace hotframe::clickhouse
