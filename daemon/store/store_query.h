// One question to the SQLite store. It reads each hour's file as it is when its turn comes, and
// then from the journal whatever that hour did not yet have. The journal is opened first, so it
// still has all of that.
#pragma once

#include <atomic>

#include "daemon/store/hour_folder.h"
#include "daemon/store/hour_visit.h"
#include "daemon/store/journal.h"

namespace hotframe {

class StoreQuery {
 public:
  StoreQuery(const Journal& journal, const HourFolder& folder, QueryLimits limits,
             const std::atomic<bool>& cancelled);

  Selection aggregate(const Selector& selector, Grouping grouping);
  FunctionTimes functionTimes(const Selector& selector);
  Selection findRequests(const RequestSearch& search);
  // Fills in the period, the losses, and what the hours add to the size.
  void describe(StoreSummary& summary);

 private:
  void run(Scan& scan, const Selector& selector, const std::function<void(HourVisit&)>& readHour);
  void readTail(Scan& scan, const Selector& selector, const std::map<Second, HourState>& states);
  void checkTime() const;

  JournalTail tail_;
  const HourFolder& folder_;
  std::shared_ptr<const HourFolder::Contents> contents_;
  QueryLimits limits_;
  std::chrono::steady_clock::time_point deadline_;
  const std::atomic<bool>& cancelled_;
};

}  // namespace hotframe
