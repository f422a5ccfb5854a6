#include "daemon/store/sqlite/store_query.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/store/codec/segment.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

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
      deadline_(std::chrono::steady_clock::now() + limits.time),
      cancelled_(cancelled) {}

StoreQuery::HourStates StoreQuery::visitHours(const Selector& selector, auto& scan,
                                              std::atomic<int>& spareThreads,
                                              const std::function<void(HourVisit&)>& read) {
  const auto inRange = [&](Second hour) {
    return hour < selector.until && hour + kHour > selector.since;
  };
  for (const auto& file : contents_->setAside) {
    if (inRange(file.hour)) {
      scan.markPartial();
    }
  }
  HourStates states;
  std::mutex mutex;
  const auto visit = [&](Second hour) {
    checkTime();
    try {
      const auto database = folder_.snapshotOf(hour);
      HourVisit own(database, [this] { checkTime(); });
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
  tail_.read(selector.since, until, [&](const JournalTail::Entry& entry) {
    checkTime();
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

Selection StoreQuery::aggregate(const Selector& selector, Grouping grouping) {
  Scan scan(selector, grouping, limits_.bytes);
  if (scan.needs().isPaced) {
    deadline_ = std::chrono::steady_clock::time_point::max();
  }
  std::atomic<int> spare = scan.needsStacks() ? Jobs::threadsForAQuestion() : 0;
  const auto states =
      visitHours(selector, scan, spare, [&](HourVisit& hour) { hour.read(scan, spare); });
  readTail(selector, scan, states, [&](const Dictionary& names, const Records& records) {
    ScanPart(scan, names, Second::min(), Second::max()).addRecords(records);
  });
  return scan.finish();
}

Selection StoreQuery::findRequests(const RequestSearch& search) {
  RequestScan scan(search, limits_.bytes);
  std::atomic<int> none = 0;
  const auto states =
      visitHours(search.selector, scan, none, [&](HourVisit& hour) { hour.read(scan, search); });
  readTail(search.selector, scan, states, [&](const Dictionary& names, const Records& records) {
    scan.useNames(names);
    scan.addRequests(records.requests);
  });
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
  tail_.read(Second::min(), Second::max(), [&](const JournalTail::Entry& entry) {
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

void StoreQuery::checkTime() const {
  if (cancelled_) {
    throw std::runtime_error("the daemon is stopping: ask again when it is back");
  }
  if (std::chrono::steady_clock::now() > deadline_) {
    throw QueryLimitError(fmt::format("the query took more than {}: narrow it with --since",
                                      formatSeconds(toSeconds(limits_.time))));
  }
}

}  // namespace hotframe
