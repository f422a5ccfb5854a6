// One question to the SQLite store. It reads each hour's file as it is when its turn comes, and
// then from the journal whatever that hour did not yet have. The journal is opened first, so it
// still has all of that.
#pragma once

#include <atomic>

#include "daemon/store/hours/hour_folder.h"
#include "daemon/store/hours/hour_visit.h"
#include "daemon/store/journal/journal.h"
#include "daemon/store/sqlite/recent_requests.h"

namespace hotframe {

class StoreQuery {
 public:
  StoreQuery(const Journal& journal, const HourFolder& folder, QueryLimits limits,
             const std::atomic<bool>& cancelled);

  Selection aggregate(const Selector& selector, Grouping grouping);
  Selection findRequests(const RequestSearch& search, const RecentRequests& recent);
  // Fills in the period, the losses, and what the hours add to the size.
  void describe(StoreSummary& summary);

 private:
  using HourStates = std::map<Second, HourState>;

  // Lists the pieces, and gives them their factors, unless the range is plainly small.
  void choosePieces(Scan& scan, std::atomic<int>& spareThreads);
  const HourPieces* piecesOf(const HourVisit& hour) const;
  // Returns the state in which it found each hour. The visits can be at the same time.
  HourStates visitHours(const Selector& selector, auto& scan, std::atomic<int>& spareThreads,
                        const std::function<void(HourVisit&)>& read,
                        const std::function<bool(Second)>& isChosen = {});
  // Gives each segment's names, and its records that are in the range and were in no hour.
  void readTail(const Selector& selector, auto& scan, const HourStates& states,
                const std::function<void(const Dictionary&, const Records&)>& read);
  void checkWanted() const;

  std::optional<JournalTail> tail_;
  const HourFolder& folder_;
  std::shared_ptr<const HourFolder::Contents> contents_;
  QueryLimits limits_;
  const std::atomic<bool>& cancelled_;
  const Asker* asker_ = nullptr;
  std::vector<Piece> pieces_;
  std::map<Second, HourPieces> piecesByHour_;
};

}  // namespace hotframe
