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
  Selection aggregate(const Selector& selector, Grouping grouping);
  // Gives the answer of `aggregate` to two scans, and returns none of it. `chosen` gets what the
  // server has chosen from its rows, and `blocks` has the selector.
  Selection scan(Scan& chosen, Scan& blocks);
  Selection findRequests(const RequestSearch& search);

 private:
  // As a row of the answer, as a record, and in the tables that number its ids.
  static constexpr std::size_t kRecordBytes = 200;

  void scanFunctions(const Plan& plan, const Selector& selector, Scan& scan);
  // In parts that each fit the memory.
  void scanSlices(const Plan& plan, const Selector& selector, Scan& scan);
  void give(const Plan& plan, const Filter& filter, Records records, Scan& scan,
            std::vector<CodeRow> rows = {});
  // What has no stack comes only with the first slice.
  void readSums(const Filter& filter, Grouping grouping, Records& records, bool isFirst = true);
  void readTotals(const Filter& filter, Grouping grouping, bool samples, Records& records);
  void readSamples(const Filter& filter, Grouping grouping, bool ofTime, Records& records);
  void readOtherLosses(const Filter& filter, Grouping grouping, Records& records);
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
  // " AND" and a condition on the samples' stacks, or nothing.
  std::string slice_;
  // It cannot begin again once a scan has a part of the answer.
  bool hasGiven_ = false;
};

}  // namespace hotframe::clickhouse
