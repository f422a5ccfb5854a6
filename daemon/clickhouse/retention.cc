// Which partitions are dropped, and in what order.
#include <fmt/core.h>

#include <charconv>
#include <set>

#include "daemon/clickhouse/plan.h"
#include "daemon/clickhouse/schema.h"
#include "daemon/clickhouse/sql.h"
#include "daemon/clickhouse/upkeep.h"

namespace hotframe::clickhouse {
namespace {

using ByLevel = std::array<Epoch, kLevels.size()>;

// The first epoch of each level that has to stay. No level goes before a finer one, and nothing
// goes before its hour has been rolled up.
ByLevel firstKept(const std::vector<Commit>& commits, Second now, const Retention& retention) {
  auto first = commits.back().epoch;
  for (const auto& commit : coverOf(commits, Level::kHours)) {
    first = commit.level == Level::kHours ? first : std::min(first, commit.epoch);
  }
  const auto keep = [&](Duration age) {
    const auto time = std::chrono::ceil<std::chrono::seconds>(std::min(age, retention.age));
    return first = std::min(first, epochOf(now - time));
  };
  return {keep(retention.seconds), keep(retention.minutes),
          keep(retention.age) / kEpochsInDay * kEpochsInDay};
}

// A partition's id is its number, which in a data table follows the level and a dash.
struct Partition {
  std::string table;
  std::string id;

  Epoch number() const {
    Epoch value = 0;
    std::from_chars(id.data() + (id.find('-') + 1), id.data() + id.size(), value);
    return value;
  }

  bool isExpired(const ByLevel& kept) const {
    const auto& tables = dataTables();
    if (table == "commits" || std::any_of(tables.begin(), tables.end(),
                                          [&](const auto& data) { return data.name() == table; })) {
      return number() < kept.at(id[0] - '0');
    }
    if (table == "functions" || table == "stacks" || table == "contexts" || table == "hosts") {
      return number() < kept.back() / kEpochsInDay;
    }
    // An origin is remembered for longer, in case its host was cut off for all that time.
    return table == "origins" && number() + 1 < kept.back() / kEpochsInMonth;
  }
};

}  // namespace

// Commits go first, finest and oldest first, so that no reader counts on rows that are gone.
void dropExpired(Server& server, Second now, const Retention& retention) {
  const auto commits = readCommits(server);
  if (commits.empty()) {
    return;
  }
  const auto kept = firstKept(commits, now, retention);
  for (auto rows = server.select(
           "SELECT DISTINCT table, partition_id FROM system.parts WHERE active AND database = " +
           literal(server.database()) + " ORDER BY table != 'commits', partition_id");
       rows.more();) {
    Partition partition;
    rows.read(partition.table, partition.id);
    // In old releases a drop waits for the roll-up of an hour, and inserts wait for the drop.
    if (partition.isExpired(kept) &&
        !server.executeLocked("hours",
                              fmt::format("ALTER TABLE {} DROP PARTITION ID {}", partition.table,
                                          literal(partition.id)),
                              Timeout(100), std::chrono::minutes(10))) {
      return;
    }
  }
}

}  // namespace hotframe::clickhouse
