// One question to one shard. The server chooses and adds up rows, and only sums and their names
// come. Stacks come from blocks where there are any.
#pragma once

#include "daemon/clickhouse/filter.h"
#include "daemon/clickhouse/name_reader.h"
#include "daemon/store/scan/scan.h"

namespace hotframe::clickhouse {

// Some of what was being read has been dropped meanwhile. A new query will read coarser data.
struct OutdatedError : std::runtime_error {
  OutdatedError() : runtime_error("retention keeps dropping what the query reads: ask again") {}
};

class ShardQuery {
 public:
  ShardQuery(Server& server, QueryLimits limits);

  // Call one of them, once. They throw QueryLimitError too.
  Selection totals(const Selector& selector, Grouping grouping);
  void read(Scan& scan);
  // The samples of the plan's rows with their stacks, in parts that each fit the memory.
  void readSlices(const Plan& plan, const Selector& selector, Grouping grouping,
                  const std::function<void(const Selection&)>& take);
  Selection findRequests(const RequestSearch& search);

 private:
  // As a row of the answer, as a record, and in the tables that number its ids.
  static constexpr std::size_t kRecordBytes = 200;

  void readFunctionTimes(const Plan& plan, Scan& scan);
  // With its names. It is a part of the answer, which will have been given away.
  Selection named(const Plan& plan, const Filter& filter, Records records);
  Records readTotals(const Filter& filter, Grouping grouping, bool samples);
  void readTotals(const Filter& filter, Grouping grouping, bool samples, bool ofTime,
                  Records& records);
  // `from` is a table of samples with its conditions.
  void readSamples(const std::string& from, const Filter& filter, Grouping grouping, bool ofTime,
                   Records& records);
  void readSpeeds(const Filter& filter, Grouping grouping, Records& records);
  void readPlace(RowReader& rows, Grouping grouping, Second& time, ContextId& context,
                 bool ofTime = true);
  Request readRequest(RowReader& rows, bool timeline);
  void finish(const Plan& plan, const Filter& filter, Selection& answer);
  void requireKept(const Plan& plan);

  RowReader select(const std::string& sql);
  // For a statement whose rows each become a record, and are counted with `countRecord`.
  RowReader selectRecords(const std::string& sql);
  void countRecord();

  Server& server_;
  const Select select_ = [this](const std::string& sql) { return select(sql); };
  QueryLimits limits_;
  std::chrono::steady_clock::time_point deadline_;
  std::vector<Commit> commits_;
  NameReader names_;
  std::size_t records_ = 0;
  // It cannot begin again once a scan has a part of the answer.
  bool hasGiven_ = false;
};

}  // namespace hotframe::clickhouse
