#include "daemon/clickhouse/shard_query.h"

#include <fmt/format.h>

#include "daemon/clickhouse/blocks/block_scan.h"
#include "daemon/clickhouse/schema.h"
#include "daemon/clickhouse/sql.h"
#include "daemon/net/unavailable.h"
#include "daemon/text/quantity.h"

namespace hotframe::clickhouse {
namespace {

QueryLimitError tooLarge(const std::string& memory) {
  return QueryLimitError(fmt::format(
      "the query needs more than {}: narrow it with --since, --service or --route", memory));
}

bool keepsHosts(Grouping grouping) { return grouping.contexts && grouping.hosts; }

// The columns that are kept apart beside those of the table's own kind, each with its comma.
std::string placeKeys(Grouping grouping, bool ofTime = true, const std::string& time = "moment") {
  return fmt::format("{}{}{}{}", grouping.step.count() > 0 ? time + ", " : "",
                     grouping.contexts ? "context_id, " : "", keepsHosts(grouping) ? "host, " : "",
                     grouping.contexts && !ofTime ? "measure, unit, is_level, " : "");
}

std::string placeColumns(Grouping grouping, bool ofTime = true) {
  const bool hasSteps = grouping.step.count() > 0;
  return placeKeys(grouping, ofTime, hasSteps ? timeInSteps(grouping.step) + " AS moment" : "");
}

std::string fromSamples(const Filter& filter, Grouping grouping, bool ofTime) {
  const auto ofHosts = filter.choosesHost() || keepsHosts(grouping) ? kHostSamples : kFleetSamples;
  return fmt::format("FROM {} WHERE {}{}{}", dataTables()[ofTime ? ofHosts : kMeasured].name(),
                     filter.rows(), filter.andState("state"),
                     ofTime ? "" : " AND is_lost = 0" + filter.andMeasure());
}

// The id that is that far through all ids.
std::string idAt(std::uint64_t part, std::uint64_t parts) {
  return fmt::format("toFixedString(unhex('{:08x}'), 16)", (part << 32) / parts);
}

std::string sumOfWeights(bool ofTime) { return sumOf(ofTime ? "weight_ns" : "weight"); }

}  // namespace

ShardQuery::ShardQuery(Server& server, QueryLimits limits)
    : server_(server),
      limits_(limits),
      deadline_(std::chrono::steady_clock::now() + limits.time),
      commits_(readCommits(server)) {}

Selection ShardQuery::aggregate(const Selector& selector, Grouping grouping) {
  Selection answer;
  if (const auto plan = planSums(commits_, selector.since, selector.until, grouping.step);
      !plan.empty()) {
    const Filter filter(selector, plan);
    readSums(filter, grouping, answer.profile.records);
    finish(plan, filter, answer);
  }
  return answer;
}

Selection ShardQuery::scan(Scan& chosen, Scan& blocks) {
  const auto& selector = blocks.selector();
  const auto grouping = blocks.grouping();
  const bool byFunction = chosen.summary() == Summary::kFunctions;
  const bool hasOwnTable =
      blocks.summary() == Summary::kFunctions && !selector.choosesWithinServices();
  auto plan = planSums(commits_, selector.since, selector.until, grouping.step);
  const auto heads = !plan.empty() && !hasOwnTable && blocksCanAnswer(selector, grouping)
                         ? readHeads(select_, plan)
                         : BlocksByCommit();
  const auto withBlocks = takeCommitsWith(heads, plan);
  if (!plan.empty()) {
    byFunction ? scanFunctions(plan, selector, chosen) : scanSlices(plan, selector, chosen);
  }
  if (!withBlocks.empty()) {
    const Filter filter(selector, withBlocks);
    Records totals;
    readTotals(filter, grouping, !blocks.copiesStacks(), totals);
    if (grouping.speeds) {
      readSpeeds(filter, grouping, totals);
    }
    give(withBlocks, filter, std::move(totals), chosen);
    scanBlocks(select_, withBlocks, heads, blocks);
    requireKept(withBlocks);
  }
  return {};
}

// Ids are hashes, so a range of them is a fair share of the stacks, and the tables are in their
// order.
void ShardQuery::scanSlices(const Plan& plan, const Selector& selector, Scan& scan) {
  constexpr std::size_t kStackBytes = 16'384;
  auto grouping = scan.grouping();
  grouping.stacks = true;
  grouping.innermost = 0;
  grouping.contexts |= grouping.projection != nullptr && grouping.projection->wantsContexts();
  const Filter filter(selector, plan);
  const auto stacks = select("SELECT toUInt64(uniq(stack_id)) " +
                             fromSamples(filter, grouping, filter.choosesTime()))
                          .get<std::uint64_t>();
  const auto slices = std::min<std::uint64_t>(1 + stacks * kStackBytes / limits_.bytes, 1 << 16);
  for (std::uint64_t i = 0; i < slices; ++i) {
    slice_ = (i > 0 ? " AND stack_id >= " + idAt(i, slices) : "") +
             (i + 1 < slices ? " AND stack_id < " + idAt(i + 1, slices) : "");
    Records records;
    readSums(filter, grouping, records, i == 0);
    give(plan, filter, std::move(records), scan);
  }
}

void ShardQuery::give(const Plan& plan, const Filter& filter, Records records, Scan& scan,
                      std::vector<CodeRow> rows) {
  Selection part{{{}, std::move(records)}};
  finish(plan, filter, part);
  names_ = {};
  records_ = 0;
  hasGiven_ = true;
  auto& [dictionary, own] = part.profile;
  // A scan takes only records that have a context.
  if (dictionary.contexts.size() == 1) {
    const auto context = dictionary.contexts.add({});
    const auto place = [&](auto&... lists) {
      (std::ranges::for_each(lists, [&](auto& record) { record.context = context; }), ...);
    };
    place(own.samples, own.losses, own.requestTotals, own.speeds);
  }
  scan.add(part.profile);
  if (!rows.empty()) {
    ScanPart(scan, dictionary, {}, {}).addRows(std::move(rows));
  }
  if (part.partial) {
    scan.markPartial();
  }
}

void ShardQuery::readSums(const Filter& filter, Grouping grouping, Records& records, bool isFirst) {
  const bool stacks = grouping.stacks || filter.choosesStacks();
  if (isFirst) {
    readTotals(filter, grouping, !stacks, records);
  }
  if (stacks && filter.choosesTime()) {
    readSamples(filter, grouping, true, records);
  }
  if (filter.choosesOtherMeasures()) {
    readSamples(filter, grouping, false, records);
  }
  if (isFirst && filter.choosesOtherMeasures()) {
    readOtherLosses(filter, grouping, records);
  }
  if (isFirst && grouping.speeds) {
    readSpeeds(filter, grouping, records);
  }
}

void ShardQuery::readPlace(RowReader& rows, Grouping grouping, Second& time, ContextId& context,
                           bool ofTime) {
  countRecord();
  if (grouping.step.count() > 0) {
    rows.read(time);
  }
  if (grouping.contexts) {
    const auto id = rows.get<ContentId>();
    const auto host = keepsHosts(grouping) ? rows.get<std::string>() : "";
    Measure measure;
    if (!ofTime) {
      rows.read(measure.name, measure.unit);
      measure.isLevel = rows.get<std::uint8_t>() != 0;
    }
    context = names_.context(id, host, measure);
  }
}

void ShardQuery::readTotals(const Filter& filter, Grouping grouping, bool samples,
                            Records& records) {
  const auto table = filter.choosesHost() || keepsHosts(grouping) ? kHostTotals : kFleetTotals;
  auto kinds = fmt::format("kind IN ('requests'{}{})", filter.choosesTime() ? ", 'lost'" : "",
                           grouping.histograms ? ", 'latency'" : "");
  if (samples && filter.choosesTime()) {
    kinds += " OR kind IN ('cpu', 'blocked', 'runnable')" + filter.andState("kind");
  }
  absl::flat_hash_map<std::pair<Second::rep, ContextId>, RequestStats> requests;
  for (auto rows = selectRecords(fmt::format(
           "SELECT {}kind, code, {}, {}, {}, {}, max(longest_ns), max(peak_memory_bytes) FROM {} "
           "WHERE {} AND ({}) GROUP BY {}kind, code",
           placeColumns(grouping), sumOf("weight_ns"), sumOf("quantity"), sumOf("errors"),
           sumOf("cpu_ns"), dataTables()[table].name(), filter.rows(), kinds, placeKeys(grouping)));
       rows.more();) {
    Second time;
    ContextId context{};
    readPlace(rows, grouping, time, context);
    const auto kind = rows.get<TotalKind>();
    const auto code = rows.get<std::uint32_t>();
    RequestStats sums;
    rows.read(sums.wall, sums.count, sums.errors, sums.cpu, sums.longest, sums.peakMemoryBytes);
    if (kind == TotalKind::kLatency) {
      requests[{time.time_since_epoch().count(), context}].histogram[code] = sums.count;
    } else if (kind == TotalKind::kRequests) {
      requests[{time.time_since_epoch().count(), context}].merge(sums);
    } else if (kind == TotalKind::kLost) {
      records.losses.push_back(
          {time, context, static_cast<LossCause>(code), sums.wall, sums.count});
    } else {
      records.samples.push_back(
          {time, context, {}, {}, static_cast<ThreadState>(kind), sums.wall, sums.count});
    }
  }
  for (auto& [place, stats] : requests) {
    records.requestTotals.push_back(
        {Second(std::chrono::seconds(place.first)), place.second, std::move(stats)});
  }
}

void ShardQuery::readOtherLosses(const Filter& filter, Grouping grouping, Records& records) {
  for (auto rows = selectRecords(fmt::format(
           "SELECT {}cause, {} FROM {} WHERE {} AND is_lost = 1{} GROUP BY {}cause",
           placeColumns(grouping, false), sumOfWeights(false), dataTables()[kMeasured].name(),
           filter.rows(), filter.andMeasure(), placeKeys(grouping, false)));
       rows.more();) {
    auto& loss = records.losses.emplace_back();
    readPlace(rows, grouping, loss.time, loss.context, false);
    rows.read(loss.cause, loss.weight);
  }
}

void ShardQuery::readSamples(const Filter& filter, Grouping grouping, bool ofTime,
                             Records& records) {
  auto from = fromSamples(filter, grouping, ofTime) + slice_;
  const auto stacks = filter.fromStacks("SELECT stack_id " + from, select_);
  if (filter.choosesStacks()) {
    from += " AND stack_id IN (SELECT id " + stacks + ")";
  }
  const bool cut = grouping.stacks && grouping.innermost > 0;
  const auto* own = cut ? "stack_id, state" : grouping.stacks ? "stack_id, opcode, state" : "state";
  auto sql = fmt::format("SELECT {}{}, {} AS summed, {} AS amount {} GROUP BY {}{}",
                         placeColumns(grouping, ofTime), own, sumOfWeights(ofTime), sumOf("ticks"),
                         from, placeKeys(grouping, ofTime), own);
  if (cut) {
    sql = fmt::format(
        "SELECT {0}inner_ids, state, {1}, {2} FROM ({3}) AS sums ANY LEFT JOIN (SELECT id AS "
        "stack_id, arraySlice(function_ids, greatest(1, arrayFilter((i, k) -> k IN ({4}, {5}), "
        "arrayEnumerate(kinds), kinds)[-{6}])) AS inner_ids {7}) AS cuts USING stack_id "
        "GROUP BY {0}inner_ids, state",
        placeKeys(grouping, ofTime), sumOf("summed"), sumOf("amount"), sql,
        indexOf(FunctionKind::kUser), indexOf(FunctionKind::kScript), grouping.innermost, stacks);
  }
  for (auto rows = selectRecords(sql); rows.more();) {
    auto& sample = records.samples.emplace_back();
    readPlace(rows, grouping, sample.time, sample.context, ofTime);
    if (cut) {
      sample.stack = names_.stack(rows.get<std::vector<ContentId>>());
    } else if (grouping.stacks) {
      sample.stack = names_.laterStack(rows.get<ContentId>());
      sample.opcode = names_.opcode(rows.get<std::string>());
    }
    rows.read(sample.state, sample.weight, sample.ticks);
  }
}

void ShardQuery::readSpeeds(const Filter& filter, Grouping grouping, Records& records) {
  for (auto rows = selectRecords(
           fmt::format("SELECT {}{}, {}, {} FROM {} WHERE {} GROUP BY {}service",
                       placeColumns(grouping), sumOf("cpu_ns"), sumOf("work_ns"), sumOf("error_ns"),
                       dataTables()[kSpeeds].name(), filter.rows(), placeKeys(grouping)));
       rows.more();) {
    auto& speed = records.speeds.emplace_back();
    readPlace(rows, grouping, speed.time, speed.context);
    rows.read(speed.cpu, speed.work, speed.error);
  }
}

void ShardQuery::scanFunctions(const Plan& plan, const Selector& selector, Scan& scan) {
  const Filter filter(selector, plan);
  Records records;
  readSums(filter, scan.grouping(), records);
  std::vector<CodeRow> times;
  const auto samples = fromSamples(filter, {}, filter.choosesTime());
  const auto sql =
      filter.choosesWithinServices() || filter.choosesStacks() || !filter.choosesTime()
          ? fmt::format(
                "SELECT f, {}, {} FROM (SELECT function_ids, outermost, length(function_ids) AS "
                "depth, summed FROM (SELECT id, function_ids, outermost {} LIMIT 1 BY id) AS "
                "chosen "
                "ALL INNER JOIN (SELECT stack_id AS id, {} AS summed {} GROUP BY stack_id) AS sums "
                "USING id) ARRAY JOIN function_ids AS f, outermost AS counts, "
                "arrayEnumerate(outermost) AS place GROUP BY f",
                sumOf("summed * (place = depth)"), sumOf("summed * counts"),
                filter.fromStacks("SELECT stack_id " + samples, select_),
                sumOfWeights(filter.choosesTime()), samples)
          : fmt::format("SELECT function_id, {}, {} FROM {} WHERE {}{} GROUP BY function_id",
                        sumOf("self_ns"), sumOf("total_ns"), dataTables()[kFunctionTimes].name(),
                        filter.rows(), filter.andState("state"));
  for (auto rows = selectRecords(sql); rows.more(); countRecord()) {
    const auto id = rows.get<ContentId>();
    CodeRow time;
    rows.read(time.self, time.total);
    if (time.self > Amount{} || time.total > Amount{}) {
      time.function = names_.function(id);
      times.push_back(time);
    }
  }
  give(plan, filter, std::move(records), scan, std::move(times));
}

void ShardQuery::finish(const Plan& plan, const Filter& filter, Selection& answer) {
  names_.finish(select_, filter.days(), answer);
  requireKept(plan);
}

// Rows are dropped only after their commits. So if those are still there, nothing was missed.
void ShardQuery::requireKept(const Plan& plan) {
  std::map<Level, Epoch> oldest;
  for (auto rows = select("SELECT level, min(epoch) FROM commits GROUP BY level"); rows.more();) {
    const auto level = rows.get<Level>();
    rows.read(oldest[level]);
  }
  for (const auto& reading : plan) {
    const auto& first = reading.commits.front();
    if (!oldest.contains(first.level) || oldest[first.level] > first.epoch) {
      hasGiven_ ? throw std::runtime_error(OutdatedError().what()) : throw OutdatedError();
    }
  }
}

RowReader ShardQuery::select(const std::string& sql) {
  const auto left = [&] {
    return std::chrono::ceil<Timeout>(deadline_ - std::chrono::steady_clock::now());
  };
  if (records_ * kRecordBytes + names_.bytes() > limits_.bytes) {
    throw tooLarge(formatSize(limits_.bytes) + " of memory");
  }
  try {
    if (const auto time = left(); time > Timeout{}) {
      return server_.select(sql, time);
    }
  } catch (const ServerError& error) {
    if (error.code == ServerError::kMemoryLimit) {
      throw tooLarge("the memory that ClickHouse gives it");
    }
    if (error.code != ServerError::kTimeout) {
      throw;
    }
  } catch (const UnavailableError&) {
    if (left() > Timeout{}) {
      throw;
    }
  }
  throw QueryLimitError(fmt::format("the query took more than {}: narrow it with --since",
                                    formatSeconds(toSeconds(limits_.time))));
}

RowReader ShardQuery::selectRecords(const std::string& sql) {
  return select(fmt::format("{} LIMIT {}", sql, limits_.bytes / kRecordBytes + 1));
}

void ShardQuery::countRecord() {
  if (++records_ > limits_.bytes / kRecordBytes) {
    throw tooLarge(formatSize(limits_.bytes) + " of memory");
  }
}

}  // namespace hotframe::clickhouse
