#include "daemon/clickhouse/commit.h"

#include <fmt/format.h>

#include <random>

#include "daemon/clickhouse/sql.h"
#include "daemon/net/unavailable.h"

namespace hotframe::clickhouse {
namespace {

std::string originsOf(const Sequences& sequences) {
  std::string list;
  for (const auto& [origin, sequence] : sequences) {
    list += (list.empty() ? "" : ", ") + literal(origin);
  }
  return list;
}

// `numbers` gives `after` and `through`, and `checked` has one row if the commit may be made.
void addCommit(Server& server, const Commit& commit, std::string_view numbers,
               std::string_view origins, std::string_view sequences, std::string_view checked) {
  const auto sql = fmt::format(
      "INSERT INTO commits SELECT {}, {}, {}, {}, toDateTime({}), toDateTime({}), now(), {}, {} "
      "FROM {}",
      indexOf(commit.level), commit.epoch, commit.id, numbers,
      storable(commit.period.first).time_since_epoch().count(),
      storable(commit.period.last).time_since_epoch().count(), origins, sequences, checked);
  if (!server.executeLocked("commit", sql, kBrief, kBrief)) {
    throw UnavailableError(fmt::format("ClickHouse at {} is too slow to commit", server.name()));
  }
}

constexpr const char* kNoOrigins = "emptyArrayString()";
constexpr const char* kNoSequences = "emptyArrayUInt64()";

}  // namespace

// The second of the hour comes first, so that a partition's rows are in the order of their arrival.
std::uint64_t newCommitId() {
  std::random_device random;
  const std::uint64_t second =
      secondOf(std::chrono::system_clock::now()).time_since_epoch().count() % 3600;
  return second << 52 | (std::uint64_t{random()} << 32 | random()) >> 12;
}

std::vector<Commit> readCommits(Server& server, Timeout timeout) {
  std::vector<Commit> commits;
  for (auto rows = server.select(
           "SELECT level, epoch, commit_id, after, through, first_time, last_time, made "
           "FROM commits ORDER BY through, level",
           timeout);
       rows.more();) {
    auto& commit = commits.emplace_back();
    rows.read(commit.level, commit.epoch, commit.id, commit.after, commit.through,
              commit.period.first, commit.period.last, commit.made);
    if (commit.period.empty()) {
      commit.period = {};
    }
  }
  return commits;
}

Head readHead(Server& server) {
  Head head;
  Second now;
  server.select("SELECT max(through), maxIf(through, level > 0), max(epoch), now() FROM commits")
      .read(head.through, head.rolledUp, head.epoch, now);
  head.epoch = std::max(head.epoch, epochOf(now));
  return head;
}

std::string selectSequences(std::uint64_t after) {
  return fmt::format(
      "SELECT origin, sequence FROM commits ARRAY JOIN origins AS origin, sequences AS sequence "
      "WHERE through > {}",
      after);
}

// Whatever is rolled up was copied to the table of origins first.
void readSequences(Server& server, const Head& head, Sequences& sequences) {
  for (auto rows = server.select(fmt::format(
           "SELECT origin, max(sequence) FROM ({0} AND origin IN ({1}) UNION ALL "
           "SELECT origin, sequence FROM origins WHERE origin IN ({1})) GROUP BY origin",
           selectSequences(head.rolledUp), originsOf(sequences)));
       rows.more();) {
    auto& sequence = sequences[rows.get<std::string>()];
    sequence = std::max(sequence, rows.get<std::uint64_t>());
  }
}

bool commitSeconds(Server& server, const Commit& commit, const Head& head,
                   const Sequences& sequences) {
  std::vector<std::uint64_t> numbers;
  for (const auto& [origin, sequence] : sequences) {
    numbers.push_back(sequence);
  }
  const auto origins = sequences.empty() ? kNoOrigins : "[" + originsOf(sequences) + "]";
  addCommit(server, commit, "head, head + 1", origins,
            sequences.empty() ? kNoSequences : fmt::format("[{}]", fmt::join(numbers, ", ")),
            fmt::format("(SELECT max(through) AS head, max(epoch) AS latest, "
                        "countIf(through > {0} AND hasAny(origins, {1})) AS rivals "
                        "FROM commits WHERE through >= {0}) WHERE rivals = 0 AND latest <= {2}",
                        head.through, origins, commit.epoch));
  return server
      .select(fmt::format("SELECT 1 FROM commits WHERE through > {} AND commit_id = {}",
                          head.through, commit.id))
      .more();
}

// What it was made from must still be there: then no roll-up of that can have been dropped yet.
void commitRollUp(Server& server, const Commit& commit) {
  addCommit(server, commit, fmt::format("toUInt64({}), {}", commit.after, commit.through),
            kNoOrigins, kNoSequences,
            fmt::format("(SELECT countIf(level = {0}) AS rivals, "
                        "countIf(level = {0} - 1 AND through = {2}) AS sources "
                        "FROM commits WHERE through > {1}) WHERE rivals = 0 AND sources > 0",
                        indexOf(commit.level), commit.after, commit.through));
}

}  // namespace hotframe::clickhouse
