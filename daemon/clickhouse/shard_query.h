// One question to one shard. The server chooses and adds up rows, and only sums and their names
// come. Stacks come from blocks where there are any.
#pragma once

#include "daemon/clickhouse/filter.h"
#include "daemon/clickhouse/name_reader.h"
#include "daemon/store/outdated.h"
#include "daemon/store/scan/subset.h"

namespace hotframe::clickhouse {

class ShardQuery {
 public:
  ShardQuery(Server& server, QueryLimits limits, const Asker* asker = nullptr);

  // If so, only whoever made the scan can start again after an OutdatedError.
  bool hasGiven() const { return hasGiven_; }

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

  // Where samples are read from.
  struct SampleRows {
    SampleRows(const Filter& filter, Grouping grouping, bool isOfTime);

    bool ofTime;
    bool hasHosts;
    std::string from;  // the table, with its conditions
    // What to add up.
    std::string weight;
    std::string ticks = "ticks";
  };

  void readStacks(Plan plan, Grouping grouping, Scan& scan);
  // Of only these commits.
  PieceReader pieceReader(const Plan& plan, std::function<void(Scan&)> weigh);
  // False, having read none, if reading all of them is not too much work.
  bool readSomeRows(const Plan& plan, Grouping grouping, Scan& scan);
  void readFunctionTimes(const Plan& plan, Scan& scan);
  // With its names. It is a part of the answer, which will have been given away.
  Selection named(const Plan& plan, const Filter& filter, Records records);
  // A scan's part for what `named` gave.
  static ScanPart partFor(const Selection& chosen, Scan& scan);
  Records readTotals(const Filter& filter, Grouping grouping, bool samples);
  void readTotals(const Filter& filter, Grouping grouping, bool samples, bool ofTime,
                  Records& records);
  void readSamples(const SampleRows& table, const Filter& filter, Grouping grouping,
                   Records& records);
  void readSpeeds(const Filter& filter, Grouping grouping, Records& records);
  void readPlace(RowReader& rows, Grouping grouping, Second& time, ContextId& context,
                 bool ofTime = true);
  void readRequests(const RequestSearch& search, const Filter& filter, bool withDetails,
                    std::vector<Request>& requests);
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
  const Asker* const asker_;
  std::vector<Commit> commits_;
  NameReader names_;
  std::size_t records_ = 0;
  // It cannot begin again once a scan has a part of the answer.
  bool hasGiven_ = false;
};

}  // namespace hotframe::clickhouse
