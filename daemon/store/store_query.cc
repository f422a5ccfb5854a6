#include "daemon/store/store_query.h"

#include <fmt/core.h>

#include "daemon/store/segment.h"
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

Selection StoreQuery::aggregate(const Selector& selector, Grouping grouping) {
  const bool stacks = grouping.stacks || selector.focus || selector.ignore;
  AggregateScan scan(selector, grouping, limits_.bytes);
  run(scan, selector, [&](HourVisit& hour) {
    hour.loadNames(stacks);
    hour.readTotals(grouping.contexts, !stacks, grouping.step);
    if (grouping.stacks && grouping.innermost == 0) {
      hour.sumStacks(scan, grouping.step, limits_.bytes / 6);
    } else if (stacks) {
      hour.readStacks(grouping.step);
    }
  });
  return scan.finish();
}

FunctionTimes StoreQuery::functionTimes(const Selector& selector) {
  const bool stacks = selector.choosesWithinServices() || selector.focus || selector.ignore;
  FunctionScan scan(selector, limits_.bytes);
  run(scan, selector, [&](HourVisit& hour) {
    hour.loadNames(true);
    hour.readTotals(false, !stacks, {});
    if (stacks) {
      hour.readStacks({});
    } else {
      hour.readFunctions(scan);
    }
  });
  return scan.finishTimes();
}

Selection StoreQuery::findRequests(const RequestSearch& search) {
  RequestScan scan(search, limits_.bytes);
  run(scan, search.selector, [&](HourVisit& hour) { hour.readRequests(scan, search); });
  return scan.finish();
}

void StoreQuery::run(Scan& scan, const Selector& selector,
                     const std::function<void(HourVisit&)>& readHour) {
  const auto inRange = [&](Second hour) {
    return hour < selector.until && hour + kHour > selector.since;
  };
  for (const auto& file : contents_->setAside) {
    if (inRange(file.hour)) {
      scan.markPartial();
    }
  }
  std::map<Second, HourState> states;
  for (const auto& [hour, overview] : contents_->hours) {
    if (!inRange(hour)) {
      continue;
    }
    checkTime();
    try {
      const auto database = folder_.snapshotOf(hour);
      HourVisit visit(database, scan, selector, [this] { checkTime(); });
      states[hour] = visit.state();
      if (visit.state().partial) {
        scan.markPartial();
      }
      readHour(visit);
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
  }
  readTail(scan, selector, states);
}

void StoreQuery::readTail(Scan& scan, const Selector& selector,
                          const std::map<Second, HourState>& states) {
  scan.setRange(Second::min(), Second::max());
  const auto until =
      states.empty() ? selector.until : states.rbegin()->second.edgeFrom(selector.until);
  tail_.read(selector.since, until, [&](const JournalTail::Entry& entry) {
    checkTime();
    try {
      const auto profile = entry.profile();
      auto records = profile->records;
      keepUnread(records, entry.position, selector, states);
      if (!records.empty()) {
        scan.useNames(profile->dictionary);
        scan.addRecords(records);
      }
    } catch (const DamagedError&) {
      scan.markPartial();
    }
    return true;
  });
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
      Records records{.losses = profile->records.losses};
      std::erase_if(records.losses, [&](const Loss& loss) {
        return !profile->dictionary.contexts[loss.context].measure.isTime();
      });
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
