#include "daemon/clickhouse/shard_query.h"

#include <absl/strings/str_replace.h>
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

// The values of `ofTime` for the tables that have what is chosen.
std::vector<bool> tablesFor(const Filter& filter) {
  std::vector<bool> ofTime(filter.choosesTime() ? 1 : 0, true);
  ofTime.insert(ofTime.end(), filter.choosesOtherMeasures() ? 1 : 0, false);
  return ofTime;
}

}  // namespace

ShardQuery::SampleRows::SampleRows(const Filter& filter, Grouping grouping, bool isOfTime)
    : ofTime(isOfTime),
      hasHosts(!ofTime || filter.choosesHost() || keepsHosts(grouping)),
      weight(ofTime ? "weight_ns" : "weight") {
  const auto table = !ofTime ? kMeasured : hasHosts ? kHostSamples : kFleetSamples;
  from = fmt::format("FROM {} WHERE {}{}{}", dataTables()[table].name(), filter.rows(),
                     filter.andState("state"), ofTime ? "" : filter.andMeasure());
}

ShardQuery::ShardQuery(Server& server, QueryLimits limits, const Asker* asker)
    : server_(server), limits_(limits), asker_(asker), commits_(readCommits(server)) {}

Selection ShardQuery::totals(const Selector& selector, Grouping grouping) {
  Selection answer;
  if (const auto plan = planSums(commits_, selector.since, selector.until, grouping.step);
      !plan.empty()) {
    const Filter filter(selector, plan);
    answer.profile.records = readTotals(filter, grouping, true);
    finish(plan, filter, answer);
  }
  return answer;
}

void ShardQuery::read(Scan& scan) {
  const auto& selector = scan.selector();
  auto grouping = scan.grouping();
  const auto plan = planSums(commits_, selector.since, selector.until, grouping.step);
  if (plan.empty()) {
    return;
  }
  // A host's blocks name it, so its totals have to as well.
  grouping.hosts |= hostsFor(scan).first != kWholeFleet;
  const Filter filter(selector, plan);
  const auto totals = named(plan, filter, readTotals(filter, grouping, !scan.copiesStacks()));
  partFor(totals, scan).addTotals(totals.profile.records);
  if (scan.takesFunctionSums() && !filter.choosesOtherMeasures()) {
    return readFunctionTimes(plan, scan);
  }

  // Seconds are dropped a quarter of an hour after their hour, and minutes after two days. A long
  // question reads those first, so that it does not have to begin again. An estimate draws from all
  // levels at once.
  grouping.contexts = scan.keepsContextsOfStacks();
  if (scan.mayReadSubset()) {
    return readStacks(plan, grouping, scan);
  }
  for (const auto level : kLevels) {
    auto part = plan;
    std::erase_if(part, [&](const Reading& each) { return each.commits.front().level != level; });
    if (!part.empty()) {
      readStacks(std::move(part), grouping, scan);
    }
  }
}

void ShardQuery::readStacks(Plan plan, Grouping grouping, Scan& scan) {
  const auto lists = readLists(select_, plan, hostsFor(scan));
  if (const auto withBlocks = takeCommitsWith(lists, plan); !withBlocks.empty()) {
    BlockScan blocks(select_, withBlocks, lists, scan);
    chooseSubset(blocks.pieces(), limits_.exactWork,
                 pieceReader(withBlocks, [&](Scan& weighing) { blocks.read(weighing); }), scan);
    blocks.read(scan);
    requireKept(withBlocks);
  }
  if (!plan.empty() && !readSomeRows(plan, grouping, scan)) {
    readSlices(plan, scan.selector(), grouping, [&](const Selection& slice) {
      partFor(slice, scan).addStacks(slice.profile.records.samples);
    });
  }
}

PieceReader ShardQuery::pieceReader(const Plan& plan, std::function<void(Scan&)> weigh) {
  return {[this, &plan](const Selector& selector, Grouping grouping) {
            const Filter filter(selector, plan);
            return named(plan, filter, readTotals(filter, grouping, true)).profile;
          },
          std::move(weigh)};
}

ScanPart ShardQuery::partFor(const Selection& chosen, Scan& scan) {
  if (chosen.partial) {
    scan.markPartial();
  }
  return {scan, chosen.profile.dictionary};
}

// Ids are hashes, so a range of them is a fair share of the stacks, and the tables are in their
// order.
void ShardQuery::readSlices(const Plan& plan, const Selector& selector, Grouping grouping,
                            const std::function<void(const Selection&)>& take) {
  constexpr std::size_t kStackBytes = 16'384;
  const Filter filter(selector, plan);
  const bool keepsRows = grouping.contexts || grouping.step.count() > 0;
  for (const bool ofTime : tablesFor(filter)) {
    const SampleRows table(filter, grouping, ofTime);
    std::uint64_t stacks = 0;
    std::uint64_t rows = 0;
    if (auto counts = select("SELECT toUInt64(uniq(stack_id)), count() " + table.from);
        counts.more()) {
      counts.read(stacks, rows);
    }
    const auto bytes = stacks * kStackBytes + (keepsRows ? 2 * rows * kRecordBytes : 0);
    const auto slices = rows == 0 ? 0 : std::min<std::uint64_t>(1 + bytes / limits_.bytes, 1 << 16);
    for (std::uint64_t i = 0; i < slices; ++i) {
      Records records;
      auto slice = table;
      slice.from += (i > 0 ? " AND stack_id >= " + idAt(i, slices) : "") +
                    (i + 1 < slices ? " AND stack_id < " + idAt(i + 1, slices) : "");
      readSamples(slice, filter, grouping, records);
      take(named(plan, filter, std::move(records)));
    }
  }
  requireKept(plan);
}

Selection ShardQuery::named(const Plan& plan, const Filter& filter, Records records) {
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
  return part;
}

Records ShardQuery::readTotals(const Filter& filter, Grouping grouping, bool samples) {
  Records records;
  // Every question asks for absences, by host and second, and needs no requests with those.
  if (!filter.choosesAbsences()) {
    readTotals(filter, grouping, samples, true, records);
  }
  if (filter.choosesOtherMeasures()) {
    readTotals(filter, grouping, samples, false, records);
  }
  if (grouping.speeds) {
    readSpeeds(filter, grouping, records);
  }
  return records;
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

// Those of requests are with the time's, and are wanted beside any measure.
void ShardQuery::readTotals(const Filter& filter, Grouping grouping, bool samples, bool ofTime,
                            Records& records) {
  const bool ofHosts = filter.choosesHost() || keepsHosts(grouping);
  const auto table = ofTime ? (ofHosts ? kHostTotals : kFleetTotals)
                            : (ofHosts ? kHostMeasuredTotals : kFleetMeasuredTotals);
  const bool weighs = !ofTime || filter.choosesTime();
  auto kinds = fmt::format("kind IN ('requests'{}{})", weighs ? ", 'lost'" : "",
                           grouping.histograms ? ", 'latency'" : "");
  if (samples && weighs) {
    kinds += " OR kind IN ('cpu', 'blocked', 'runnable')" + filter.andState("kind");
  }
  const auto amounts = ofTime ? fmt::format("{}, {}, {}, max(longest_ns), max(peak_memory_bytes)",
                                            sumOf("quantity"), sumOf("errors"), amountOf("cpu_ns"))
                              : sumOf("ticks");
  auto columns = placeColumns(grouping, ofTime);
  auto keys = placeKeys(grouping, ofTime);
  if (grouping.onlyHosts) {
    const auto alike = fmt::format(
        "service, context_id IN (SELECT id FROM contexts WHERE {} AND route = '')", filter.days());
    columns = absl::StrReplaceAll(columns, {{"context_id", "min(context_id)"}});
    keys = absl::StrReplaceAll(keys, {{"context_id", alike}});
  }
  HashMap<std::pair<Second::rep, ContextId>, RequestStats> requests;
  for (auto rows = selectRecords(fmt::format(
           "SELECT {}kind, code, {}, {} FROM {} WHERE {}{} AND ({}) GROUP BY {}kind, code", columns,
           amountOf(ofTime ? "weight_ns" : "weight"), amounts, dataTables()[table].name(),
           filter.rows(), ofTime ? "" : filter.andMeasure(), kinds, keys));
       rows.more();) {
    Second time;
    ContextId context{};
    readPlace(rows, grouping, time, context, ofTime);
    const auto kind = rows.get<TotalKind>();
    const auto code = rows.get<std::uint32_t>();
    RequestStats sums;
    rows.read(sums.wall, sums.count);
    if (ofTime) {
      rows.read(sums.errors, sums.cpu, sums.longest, sums.peakMemoryBytes);
    }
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

void ShardQuery::readSamples(const SampleRows& table, const Filter& filter, Grouping grouping,
                             Records& records) {
  const auto chosen = filter.choosesStacks()
                          ? fmt::format(" AND stack_id IN (SELECT id {})",
                                        filter.fromStacks("SELECT stack_id " + table.from, select_))
                          : "";
  for (auto rows = selectRecords(fmt::format(
           "SELECT {}stack_id, opcode, state, {}, {} {}{} GROUP BY {}stack_id, opcode, state",
           placeColumns(grouping, table.ofTime), amountOf(table.weight), sumOf(table.ticks),
           table.from, chosen, placeKeys(grouping, table.ofTime)));
       rows.more();) {
    auto& sample = records.samples.emplace_back();
    readPlace(rows, grouping, sample.time, sample.context, table.ofTime);
    sample.stack = names_.laterStack(rows.get<ContentId>());
    sample.opcode = names_.opcode(rows.get<std::string>());
    rows.read(sample.state, sample.weight, sample.ticks);
  }
}

void ShardQuery::readSpeeds(const Filter& filter, Grouping grouping, Records& records) {
  for (auto rows = selectRecords(fmt::format(
           "SELECT {}{}, {}, {} FROM {} WHERE {} GROUP BY {}service", placeColumns(grouping),
           amountOf("cpu_ns"), amountOf("work_ns"), amountOf("error_ns"),
           dataTables()[kSpeeds].name(), filter.rows(), placeKeys(grouping)));
       rows.more();) {
    auto& speed = records.speeds.emplace_back();
    readPlace(rows, grouping, speed.time, speed.context);
    rows.read(speed.cpu, speed.work, speed.error);
  }
}

void ShardQuery::readFunctionTimes(const Plan& plan, Scan& scan) {
  const Filter filter(scan.selector(), plan);
  const auto sql =
      fmt::format("SELECT function_id, {}, {} FROM {} WHERE {}{} GROUP BY function_id",
                  amountOf("self_ns"), amountOf("total_ns"), dataTables()[kFunctionTimes].name(),
                  filter.rows(), filter.andState("state"));
  std::vector<CodeRow> times;
  for (auto rows = selectRecords(sql); rows.more(); countRecord()) {
    const auto id = rows.get<ContentId>();
    CodeRow time;
    rows.read(time.self, time.total);
    if (time.self > Amount{} || time.total > Amount{}) {
      time.function = names_.function(id);
      times.push_back(time);
    }
  }
  partFor(named(plan, filter, {}), scan).addRows(std::move(times));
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
      throw OutdatedError();
    }
  }
}

RowReader ShardQuery::select(const std::string& sql) {
  const Asker asker = asker_ != nullptr ? *asker_ : Asker();
  asker.requireWaiting();
  if (records_ * kRecordBytes + names_.bytes() > limits_.bytes) {
    throw tooLarge(formatSize(limits_.bytes) + " of memory");
  }
  try {
    return server_.selectWhile(sql, asker.isWaiting);
  } catch (const ServerError& error) {
    if (error.code == ServerError::kMemoryLimit) {
      throw tooLarge("the memory that ClickHouse gives it");
    }
    throw;
  } catch (const UnavailableError&) {
    asker.requireWaiting();
    throw;
  }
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
