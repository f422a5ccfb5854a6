// How commits are added up into coarser ones: their rows by the server, and their blocks here.
#include <fmt/format.h>

#include <future>

#include "daemon/clickhouse/blocks/block_roll_up.h"
#include "daemon/clickhouse/plan.h"
#include "daemon/clickhouse/schema.h"
#include "daemon/clickhouse/sql.h"
#include "daemon/clickhouse/upkeep.h"

namespace hotframe::clickhouse {
namespace {

// Hosts send a minute's last seconds within this time of its end.
constexpr std::chrono::seconds kStragglers{10};

std::string selectSums(const DataTable& table, Level level, const std::string& rows) {
  std::vector<std::string> values;
  std::vector<std::string> keys;
  for (const auto& [name, type, role] : table.columns) {
    if (role == Column::Role::kSum || role == Column::Role::kMax) {
      values.push_back(role == Column::Role::kSum ? sumOf(name) : "max(" + name + ")");
    } else {
      values.push_back(role == Column::Role::kTime ? timeInSteps(stepOf(level)) : name);
      keys.push_back(values.back());
    }
  }
  return fmt::format("{} FROM {} WHERE {} GROUP BY {}", fmt::join(values, ", "), table.name(), rows,
                     fmt::join(keys, ", "));
}

// As in a host's store, a request is displaced only by those of the same host, user, route and
// outcome. Those that are kept always, or only briefly, are nobody's rivals.
std::string selectKeptRequests(const DataTable& table, const std::string& rows) {
  constexpr const char* kKey = "sipHash128(concat(host, '/', id, '/', toString(start_ns)))";
  const auto& details = dataTables()[kRequestDetails];
  const auto staysAnyway = fmt::format(
      "{0} IN (SELECT {0} FROM {1} WHERE {2} AND keeping = 'always')", kKey, details.name(), rows);
  const auto rivals = &table == &details ? rows + " AND keeping = 'until_displaced'"
                                         : fmt::format("{} AND NOT ({})", rows, staysAnyway);
  const auto best = [&](const char* order, std::size_t count) {
    return fmt::format(
        "{0} IN (SELECT request FROM (SELECT {0} AS request, host, uid, service, route, "
        "{6} AS ending, {1} AS "
        "span FROM {2} WHERE {3} ORDER BY {4} LIMIT {5} BY host, uid, service, route, ending, "
        "span))",
        kKey, timeInSteps(kRequestWindow), table.name(), rivals, order, count, kOutcomeNumber);
  };
  return fmt::format("{} FROM {} WHERE {} AND ({} OR {} OR {})", table.columnNames(), table.name(),
                     rows, staysAnyway, best("wall_ns DESC", kSlowestRequests),
                     best("draw", kRandomRequests));
}

// Empty if that level has none of the table's rows.
std::string selectRolledUp(std::size_t index, Level level, const std::string& rows) {
  const auto& table = dataTables()[index];
  if (index == kIdPrints) {
    return level == Level::kMinutes
               ? fmt::format("{} FROM {} WHERE {}", table.columnNames(), table.name(), rows)
               : "";
  }
  return index == kRequests || index == kRequestDetails ? selectKeptRequests(table, rows)
                                                        : selectSums(table, level, rows);
}

// The lock only saves work: while one daemon's statement runs, no other begins.
bool rollUp(Server& server, const std::vector<Commit>& sources, Deadline deadline) {
  const auto level = static_cast<Level>(indexOf(sources.front().level) + 1);
  Commit commit{level, sources.front().epoch, newCommitId(), sources.front().after,
                sources.back().through};
  for (const auto& source : sources) {
    commit.period.include(source.period);
  }
  std::vector<std::string> statements;
  const auto rows = rowsOf({{Second{}, kEndOfTime, sources}});
  for (std::size_t i = 0; i < kDataTables && !commit.period.empty(); ++i) {
    if (const auto select = selectRolledUp(i, level, rows); !select.empty()) {
      statements.push_back(
          fmt::format("INSERT INTO {} SELECT toUInt8({}), toUInt32({}), toUInt64({}), {}",
                      dataTables()[i].name(), indexOf(level), commit.epoch, commit.id, select));
    }
  }
  if (level == Level::kMinutes) {
    statements.push_back(fmt::format(
        "INSERT INTO origins SELECT {}, origin, max(sequence) FROM ({}) GROUP BY origin",
        commit.epoch / kEpochsInMonth, selectSequences(commit.after)));
  }
  const auto execute = [&](const std::string& statement, Timeout wait) {
    const auto left = std::chrono::ceil<Timeout>(deadline - std::chrono::steady_clock::now());
    return server.executeLocked(level == Level::kMinutes ? "minutes" : "hours", statement, wait,
                                std::max(left, 2 * kBrief));
  };
  // They are begun once this daemon has had the lock.
  std::future<void> blocks;
  for (Timeout wait{}; const auto& statement : statements) {
    if (!execute(statement, std::exchange(wait, kBrief))) {
      return false;
    }
    if (!blocks.valid() && !commit.period.empty()) {
      blocks = std::async(std::launch::async, [&] { rollUpBlocks(server, commit, sources); });
    }
  }
  if (blocks.valid()) {
    while (blocks.wait_for(Timeout(20)) == std::future_status::timeout) {
      execute("SELECT sleep(0.2)", kBrief);
    }
    blocks.get();
  }
  commitRollUp(server, commit);
  return true;
}

// The commits of the oldest epoch that has any of this level that are not rolled up.
std::vector<Commit> waitingAt(const std::vector<Commit>& commits, Level level) {
  std::vector<Commit> waiting;
  for (const auto& commit : coverOf(commits, Level::kHours)) {
    if (commit.level == level && (waiting.empty() || waiting.front().epoch == commit.epoch)) {
      waiting.push_back(commit);
    }
  }
  return waiting;
}

}  // namespace

void beginEpoch(Server& server, Epoch epoch) {
  commitSeconds(server, {Level::kSeconds, epoch, newCommitId()}, readHead(server), {});
}

bool rollUpMinutes(Server& server, Second now, Deadline deadline) {
  auto commits = readCommits(server);
  if (!commits.empty() && commits.back().epoch < epochOf(now)) {
    beginEpoch(server, epochOf(now));
    commits = readCommits(server);
  }
  const auto waiting = waitingAt(commits, Level::kSeconds);
  if (waiting.empty()) {
    return false;
  }
  const auto made = waiting.front().made;
  const bool due = waiting.front().epoch < commits.back().epoch ||
                   made < roundedDown(now - kStragglers, Level::kMinutes) + kStragglers ||
                   made > now + stepOf(Level::kMinutes);  // The clock has been set back.
  return due && rollUp(server, waiting, deadline);
}

bool rollUpHour(Server& server, Deadline deadline) {
  const auto commits = readCommits(server);
  const auto waiting = waitingAt(commits, Level::kMinutes);
  const auto seconds = waitingAt(commits, Level::kSeconds);
  return !waiting.empty() &&
         waiting.front().epoch < (seconds.empty() ? commits.back() : seconds.front()).epoch &&
         rollUp(server, waiting, deadline);
}

}  // namespace hotframe::clickhouse
