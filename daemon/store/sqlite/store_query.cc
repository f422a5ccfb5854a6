#include "daemon/store/sqlite/store_query.h"

#include <algorithm>

#include "daemon/store/codec/segment.h"
#include "daemon/store/scan/subset.h"

namespace hotframe {
namespace {

bool touches(const Selector& selector, Second hour) {
  return hour < selector.until && hour + kHour > selector.since;
}

// Leaves of a segment's records those that its hour did not have and that are in the range.
void keepUnread(Records& records, Position position, const Selector& selector,
                const std::map<Second, HourState>& states) {
  const auto stateAt = [&](Second time) {
    const auto at = states.find(hourOf(time));
    return at == states.end() ? HourState{hourOf(time)} : at->second;
  };
  const auto unwanted = [&](const auto& record) {
    const auto state = stateAt(record.time);
    return position <= state.position || record.time < state.edgeFrom(selector.since) ||
           record.time >= state.edgeFrom(selector.until);
  };
  std::erase_if(records.samples, unwanted);
  std::erase_if(records.losses, unwanted);
  std::erase_if(records.requestTotals, unwanted);
  std::erase_if(records.speeds, unwanted);
  std::erase_if(records.requests, [&](const Request& request) {
    return position <= stateAt(request.end()).position || !selector.covers(request.end());
  });
}

}  // namespace

StoreQuery::StoreQuery(const Journal& journal, const HourFolder& folder, QueryLimits limits,
                       const std::atomic<bool>& cancelled)
    : tail_(journal.tail()),
      folder_(folder),
      contents_(folder.contents()),
      limits_(limits),
      cancelled_(cancelled) {}

StoreQuery::HourStates StoreQuery::visitHours(const Selector& selector, auto& scan,
                                              std::atomic<int>& spareThreads,
                                              const std::function<void(HourVisit&)>& read,
                                              const std::function<bool(Second)>& isChosen) {
  const auto inRange = [&](Second hour) {
    return touches(selector, hour) && (!isChosen || isChosen(hour));
  };
  for (const auto& file : contents_->setAside) {
    if (inRange(file.hour)) {
      scan.markPartial();
    }
  }
  HourStates states;
  std::mutex mutex;
  const auto visit = [&](Second hour) {
    checkWanted();
    try {
      const auto database = folder_.snapshotOf(hour);
      HourVisit own(database, [this] { checkWanted(); });
      if (const std::lock_guard lock(mutex); (states[hour] = own.state()).partial) {
        scan.markPartial();
      }
      read(own);
    } catch (const SQLite::Exception& error) {
      // Retention may have taken the file meanwhile.
      if (meansDamage(error) || std::filesystem::exists(folder_.pathOf(hour))) {
        scan.markPartial();
      }
      folder_.suspect(hour);
    } catch (const DamagedError&) {
      scan.markPartial();
      folder_.suspect(hour);
    }
  };
  // The last two are left to this thread, so that their blocks get the others.
  auto left = std::ranges::count_if(contents_->hours,
                                    [&](const auto& hour) { return inRange(hour.first); });
  Jobs jobs(spareThreads);
  for (const auto& entry : contents_->hours) {
    if (const auto hour = entry.first; inRange(hour)) {
      --left < 2 ? visit(hour) : jobs.run([&visit, hour] { visit(hour); });
    }
  }
  jobs.wait();
  return states;
}

void StoreQuery::readTail(const Selector& selector, auto& scan, const HourStates& states,
                          const std::function<void(const Dictionary&, const Records&)>& read) {
  const auto until =
      states.empty() ? selector.until : states.rbegin()->second.edgeFrom(selector.until);
  tail_->read(selector.since, until, [&](const JournalTail::Entry& entry) {
    checkWanted();
    try {
      const auto profile = entry.profile();
      auto records = profile->records;
      keepUnread(records, entry.position, selector, states);
      if (!records.empty()) {
        read(profile->dictionary, records);
      }
    } catch (const DamagedError&) {
      scan.markPartial();
    }
    return true;
  });
}

// What is only in the journal is little, and always read.
void StoreQuery::choosePieces(Scan& scan, std::atomic<int>& spareThreads) {
  const auto& selector = scan.selector();
  std::uint64_t bytes = 0;
  for (const auto& [hour, overview] : contents_->hours) {
    bytes += touches(selector, hour) ? overview.bytes : 0;
  }
  if (!scan.mayReadSubset() || scan.takesFunctionSums() ||
      scan.workOfStacks(bytes) <= limits_.exactWork) {
    return;
  }
  std::mutex mutex;
  std::map<Second, std::vector<std::pair<std::int64_t, Piece>>> found;
  visitHours(selector, scan, spareThreads, [&](HourVisit& hour) {
    auto own = hour.listPieces(scan);
    const std::lock_guard lock(mutex);
    found[hour.state().start] = std::move(own);
    piecesByHour_[hour.state().start].position = hour.state().position;
  });
  for (const auto& [hour, own] : found) {
    for (const auto& [id, piece] : own) {
      pieces_.push_back(piece);
    }
  }
  for (auto* next = pieces_.data(); const auto& [hour, own] : found) {
    for (const auto& [id, piece] : own) {
      piecesByHour_[hour].byId[id] = next++;
    }
  }
  const auto totals = [&](const Selector& all, Grouping grouping) {
    Scan sums(all, grouping, limits_.bytes);
    visitHours(all, sums, spareThreads,
               [&](HourVisit& hour) { hour.read(sums, spareThreads, nullptr); });
    return sums.finish().profile;
  };
  const auto weigh = [&](Scan& weighing) {
    visitHours(selector, weighing, spareThreads, [&](HourVisit& hour) {
      if (const auto* own = piecesOf(hour)) {
        hour.weigh(weighing, spareThreads, *own);
      }
    });
  };
  chooseSubset(pieces_, limits_.exactWork, {totals, weigh}, scan);
}

const HourPieces* StoreQuery::piecesOf(const HourVisit& hour) const {
  const auto found = piecesByHour_.find(hour.state().start);
  return found != piecesByHour_.end() ? &found->second : nullptr;
}

Selection StoreQuery::aggregate(const Selector& selector, Grouping grouping) {
  Scan scan(selector, grouping, limits_.bytes);
  asker_ = grouping.asker;
  std::atomic<int> spare = scan.needsStacks() ? Jobs::threadsForAQuestion() : 0;
  choosePieces(scan, spare);
  const auto read = [&](HourVisit& hour) { hour.read(scan, spare, piecesOf(hour)); };
  // The journal's log grows for as long as it is read, so the hours that it has data for come
  // first.
  std::vector<Period> unread;
  tail_->read(selector.since, Second::max(), [&](const JournalTail::Entry& entry) {
    unread.push_back(entry.period);
    return true;
  });
  const auto isInTail = [&](Second hour) {
    return std::ranges::any_of(unread, [&](const Period& period) {
      return period.first < hour + kHour && period.last >= hour;
    });
  };
  readTail(selector, scan, visitHours(selector, scan, spare, read, isInTail),
           [&](const Dictionary& names, const Records& records) {
             ScanPart(scan, names, Second::min(), Second::max()).addRecords(records);
           });
  tail_.reset();
  visitHours(selector, scan, spare, read, std::not_fn(isInTail));
  return scan.finish();
}

Selection StoreQuery::findRequests(const RequestSearch& search, const RecentRequests& recent) {
  RequestScan scan(search, limits_.bytes);
  asker_ = search.asker;
  std::atomic<int> none = 0;
  const auto states =
      visitHours(search.selector, scan, none, [&](HourVisit& hour) { hour.read(scan, search); });
  readTail(search.selector, scan, states, [&](const Dictionary& names, const Records& records) {
    scan.useNames(names);
    scan.addRequests(records.requests);
  });
  // A segment is there before any hour has it, so this comes last.
  if (search.id) {
    recent.find(search, scan, [this] { checkWanted(); });
  }
  return scan.finish();
}

void StoreQuery::describe(StoreSummary& summary) {
  Tally losses;
  std::map<Second, HourState> states;
  for (const auto& [hour, overview] : contents_->hours) {
    states[hour] = overview.state;
    summary.period.include(overview.period);
    summary.segments += overview.blocks;
    for (const auto& loss : overview.losses) {
      losses.add(loss);
    }
  }
  tail_->read(Second::min(), Second::max(), [&](const JournalTail::Entry& entry) {
    summary.period.include(entry.period);
    try {
      const auto profile = entry.hasLosses ? entry.profile() : std::make_shared<const Profile>();
      Records records{.losses = profile->lossesOfTime()};
      keepUnread(records, entry.position, {}, states);
      for (const auto& loss : records.losses) {
        losses.add(Loss{.cause = loss.cause, .weight = loss.weight, .requests = loss.requests});
      }
    } catch (const DamagedError&) {
      // An answer that needs the segment says that it is partial.
    }
    return true;
  });
  summary.losses = losses.take().losses;
  std::sort(summary.losses.begin(), summary.losses.end(),
            [](const Loss& a, const Loss& b) { return a.cause < b.cause; });
  summary.bytes += contents_->bytes();
  for (const auto& file : contents_->setAside) {
    summary.setAside.push_back(file.path);
  }
}

void StoreQuery::checkWanted() const {
  if (cancelled_) {
    throw std::runtime_error("the daemon is stopping: ask again when it is back");
  }
  if (asker_ != nullptr) {
    asker_->requireWaiting();
  }
}

}  // namespace hotframe
