#include "daemon/clickhouse/cluster_source.h"

#include <fmt/core.h>

#include <future>

#include "daemon/clickhouse/merge.h"
#include "daemon/clickhouse/schema.h"
#include "daemon/clickhouse/shard_query.h"
#include "daemon/clickhouse/sql.h"
#include "daemon/net/unavailable.h"
#include "daemon/store/codec/id_prints.h"
#include "daemon/store/scan/scan.h"
#include "daemon/text/timestamp.h"

namespace hotframe::clickhouse {
namespace {

// The answers of the shards that are up. `outage` says why another is not.
auto askEach(std::deque<Shard>& shards, std::string& outage, const auto& question) {
  using Answer = decltype(question(shards.front().server()));
  std::vector<std::future<Answer>> asked;
  asked.reserve(shards.size());
  for (auto& shard : shards) {
    asked.push_back(std::async(shards.size() > 1 ? std::launch::async : std::launch::deferred,
                               [&] { return question(shard.server()); }));
  }
  std::vector<Answer> answers;
  for (auto& answer : asked) {
    try {
      answers.push_back(answer.get());
    } catch (const UnavailableError& error) {
      outage = error.what();
    }
  }
  if (answers.empty()) {
    throw UnavailableError(outage);
  }
  return answers;
}

// The finest commits that every shard still has, of those that have data.
std::vector<Commit> finestCommits(std::deque<Shard>& shards, std::string& outage) {
  std::vector<Commit> finest;
  for (const auto& commits :
       askEach(shards, outage, [](Server& server) { return readCommits(server); })) {
    for (const auto& commit : coverOf(commits, Level::kSeconds)) {
      if (!commit.period.empty()) {
        finest.push_back(commit);
      }
    }
  }
  return finest;
}

Period periodFrom(const std::vector<Commit>& commits, Second horizon) {
  Period period;
  for (const auto& commit : commits) {
    if (commit.period.last >= horizon) {
      period.include(Period{std::max(roundedDown(commit.period.first, commit.level), horizon),
                            commit.period.last});
    }
  }
  return period;
}

}  // namespace

Selection ClusterSource::ask(const auto& question, std::string& outage, const Asker* asker) const {
  const QueryLimits ofAShard{limits_.bytes / shards_.size(), limits_.exactWork / shards_.size()};
  try {
    auto answer = merge(askEach(shards_, outage, [&](Server& server) {
      std::optional<ShardQuery> query;
      return untilUpToDate([&] { return question(query.emplace(server, ofAShard, asker)); },
                           [&] { return !query->hasGiven(); });
    }));
    answer.partial |= !outage.empty();
    return answer;
  } catch (const QueryLimitError&) {
    ++queriesOverLimit_;
    throw;
  }
}

Selection ClusterSource::aggregate(const Selector& selector, Grouping grouping) const {
  const auto kept = withinRetention(selector);
  std::string outage;
  Scan scan(kept, grouping, limits_.bytes);
  if (!scan.needsStacks()) {
    return ask([&](ShardQuery& query) { return query.totals(kept, grouping); }, outage,
               grouping.asker);
  }
  if (ask(
          [&](ShardQuery& query) {
            query.read(scan);
            return Selection();
          },
          outage, grouping.asker)
          .partial) {
    scan.markPartial();
  }
  return scan.finish();
}

Selection ClusterSource::findRequests(const RequestSearch& search) const {
  auto kept = search;
  kept.selector = withinRetention(search.selector);
  std::string outage;
  auto found =
      ask([&](ShardQuery& query) { return query.findRequests(kept); }, outage, search.asker);
  auto& requests = found.profile.records.requests;
  requests.resize(std::min(requests.size(), search.limit));
  // The caller would say that it was not kept.
  if (search.id && requests.empty() && !outage.empty()) {
    throw UnavailableError(outage);
  }
  return found;
}

std::optional<Second> ClusterSource::whenSeen(const std::string& id) const {
  const auto sql = fmt::format("SELECT max(time) FROM {} WHERE position(prints, {}) > 0",
                               dataTables()[kIdPrints].name(), literal(printOf(id)));
  std::string outage;
  const auto last = std::ranges::max(askEach(shards_, outage, [&](Server& server) {
    auto rows = server.select(sql, std::chrono::minutes(5));
    return rows.more() ? rows.get<Second>() : Second{};
  }));
  return last != Second{} ? std::optional(last) : std::nullopt;
}

// With a shard down it reaches to the present, so that no caller finds a range empty without
// asking about it, which is how it learns that the answer is partial.
Period ClusterSource::period() const {
  std::string outage;
  auto period = periodFrom(finestCommits(shards_, outage), horizon());
  if (!outage.empty()) {
    period.include(Period{horizon(), currentSecond()});
  }
  return period;
}

// Imported data is coarse when it arrives, so the age of the range counts as well.
std::chrono::seconds ClusterSource::resolution(Second since, Second until) const {
  const auto kept = retention();
  const auto now = currentSecond() - std::chrono::hours(1);
  std::string outage;
  auto coarsest = Level::kSeconds;
  for (const auto& commit : finestCommits(shards_, outage)) {
    const auto first = std::max(roundedDown(commit.period.first, commit.level), since);
    const auto end = roundedDown(commit.period.last, commit.level) + stepOf(commit.level);
    if (first < std::min(end, until)) {
      const auto byAge = first < now - kept.minutes   ? Level::kHours
                         : first < now - kept.seconds ? Level::kMinutes
                                                      : Level::kSeconds;
      coarsest = std::max({coarsest, commit.level, byAge});
    }
  }
  return stepOf(coarsest);
}

// A report that a wrong clock dated in the future must not hide the later ones.
std::vector<HostRecord> ClusterSource::hosts() const {
  const auto sql = fmt::format(
      "SELECT host, toUInt32(last_contact) < {} AS past, max(saved_ns), argMax(report, saved_ns) "
      "FROM hosts WHERE toUInt32(last_contact) >= {} GROUP BY host, past",
      (currentSecond() + std::chrono::hours(1)).time_since_epoch().count(),
      horizon().time_since_epoch().count());
  using Report = std::tuple<std::uint8_t, Time, std::string>;
  std::string outage;
  std::map<std::string, Report> latest;
  for (auto& rows : askEach(shards_, outage, [&](Server& server) { return server.select(sql); })) {
    while (rows.more()) {
      auto& known = latest[rows.get<std::string>()];
      Report report;
      std::apply([&](auto&... columns) { rows.read(columns...); }, report);
      known = std::max(known, report);
    }
  }
  if (!outage.empty()) {
    throw UnavailableError(outage);
  }
  std::vector<HostRecord> records;
  records.reserve(latest.size());
  for (const auto& [host, report] : latest) {
    records.push_back({host, secondOf(std::get<Time>(report)), std::get<std::string>(report)});
  }
  return records;
}

void ClusterSource::describe(StoreSummary& summary) const {
  summary.retention = retention();
  summary.retention.bytes = 0;
  summary.counters.queriesOverLimit = queriesOverLimit_;
  try {
    const auto commits = finestCommits(shards_, summary.error);
    summary.segments = commits.size();
    summary.period = periodFrom(commits, horizon());
    for (const auto bytes : askEach(shards_, summary.error, [](Server& server) {
           return server
               .select("SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = " +
                       literal(server.database()))
               .get<std::uint64_t>();
         })) {
      summary.bytes += bytes;
    }
    summary.losses = aggregate({}, {.histograms = false}).profile.records.losses;
    std::sort(summary.losses.begin(), summary.losses.end(),
              [](const Loss& a, const Loss& b) { return a.cause < b.cause; });
  } catch (const std::exception& error) {
    summary.error = error.what();
  }
}

Retention ClusterSource::retention() const {
  const std::lock_guard lock(mutex_);
  return retention_;
}

void ClusterSource::setRetention(Retention retention) {
  const std::lock_guard lock(mutex_);
  retention_ = retention;
}

Second ClusterSource::horizon() const {
  return roundedDown(storable(secondOf(currentSecond() - retention().age)), Level::kHours);
}

Selector ClusterSource::withinRetention(Selector selector) const {
  selector.since = std::max(selector.since, horizon());
  return selector;
}

}  // namespace hotframe::clickhouse
