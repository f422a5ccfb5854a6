#include "daemon/store/store_query.h"

#include <fmt/core.h>

#include <deque>
#include <future>

#include "daemon/store/segment.h"
#include "daemon/store/stack_block.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

bool choosesWithinServices(const Selector& selector) {
  return selector.route || !selector.labels.empty();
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
  std::erase_if(records.requests, [&](const Request& request) {
    return position <= stateAt(request.end()).position || !selector.covers(request.end());
  });
}

}  // namespace

// The reading of one hour.
class StoreQuery::Visit {
 public:
  Visit(const StoreQuery& query, const SQLite::Database& database, Scan& scan,
        const Selector& selector)
      : query_(query),
        database_(database),
        reader_(database),
        state_(reader_.state()),
        scan_(scan),
        selector_(selector),
        since_(state_.edgeFrom(selector.since)),
        until_(state_.edgeFrom(selector.until)) {
    scan.setRange(since_, until_);
  }

  const HourState& state() const { return state_; }

  void loadNames(bool code) {
    if (names_.contexts.size() == 1) {
      reader_.addContexts(names_);
    }
    if (code) {
      reader_.addCodeNames(names_);
    }
    scan_.useNames(names_);
  }

  void readTotals(bool contexts, bool samples, std::chrono::seconds step) {
    const bool apart = contexts || choosesWithinServices(selector_);
    read(apart ? BlockKind::kTotals : BlockKind::kSums, step, [&](const Block&, const auto& blob) {
      auto records = decodeRecords(blob, names_, names_.stacks);
      records.samples.resize(samples ? records.samples.size() : 0);
      scan_.useStacks();
      scan_.addRecords(records);
    });
  }

  void readStacks(std::chrono::seconds step) {
    Records records;
    decodeStacks(step, [&](StackedSamples& block) {
      std::swap(names_.stacks, block.stacks);
      records.samples.swap(block.samples);
      scan_.useStacks();
      scan_.addRecords(records);
    });
  }

  // Most stacks are in many blocks, and adding those up is quicker than looking each stack up.
  void sumStacks(AggregateScan& scan, std::chrono::seconds step) {
    StackSum sum;
    const auto handOver = [&] {
      auto all = sum.take();
      names_.stacks = std::move(all.stacks);
      scan.addChosen(all.samples);
    };
    decodeStacks(step, [&](StackedSamples& block) {
      scan.choose(block);
      sum.add(std::exchange(block, {}));
      if (sum.bytes() > query_.limits_.bytes / 6) {
        handOver();
      }
    });
    handOver();
  }

  void readFunctions(FunctionScan& scan) {
    read(BlockKind::kFunctions, {}, [&](const Block& block, const auto& blob) {
      scan.addBlock(decodeFunctionBlock(blob, block.start, names_));
    });
    scan.endBlocks();
  }

  // The names are read only once there is a request to use them.
  void readRequests(RequestScan& scan, const RequestSearch& search) {
    scan.setRange(selector_.since, selector_.until);
    Sql row(database_,
            fmt::format("SELECT rowid, wall_ns, end_second, context FROM requests INDEXED BY {} "
                        "wall_ns >= ?2 AND end_second >= ?3 AND end_second < ?4 "
                        "ORDER BY wall_ns DESC",
                        search.id ? "requests_by_id WHERE id = ?1 AND" : "requests_by_wall WHERE"),
            search.id, scan.threshold(), selector_.since, selector_.until);
    Sql request(database_, "SELECT request FROM requests WHERE rowid = ?");
    while (row.executeStep() && Duration(row.number(1)) >= scan.threshold()) {
      query_.checkTime();
      if (names_.contexts.size() == 1) {
        loadNames(false);
      }
      if (!scan.wants(row.second(2), requiredId(row.number(3), names_.contexts))) {
        continue;
      }
      if (names_.functions.size() == 1) {
        loadNames(true);
      }
      request.with(row.number(0)).executeStep();
      skipIfDamaged([&] {
        const auto records = decodeRecords(request.bytes(0), names_, names_.stacks);
        scan.useStacks();
        scan.addRecords(records);
      });
    }
  }

 private:
  using Use = std::function<void(const Block&, const std::string&)>;

  void skipIfDamaged(const std::function<void()>& use) {
    try {
      use();
    } catch (const DamagedError&) {
      names_.stacks.clear();
      scan_.markPartial();
    }
  }

  // Decoding takes most of the time, so other threads do it for the next few large blocks.
  void decodeStacks(std::chrono::seconds step, const std::function<void(StackedSamples&)>& use) {
    constexpr std::size_t kWorthAThread = 16'384;
    constexpr std::size_t kMostAhead = 3;
    constexpr std::size_t kMostBytesAhead = std::size_t{2} << 20;
    std::deque<std::pair<std::future<StackedSamples>, std::size_t>> ahead;
    std::size_t bytesAhead = 0;
    StackedSamples spare;
    const auto useFirst = [&] {
      skipIfDamaged([&] {
        spare = ahead.front().first.get();
        use(spare);
      });
      bytesAhead -= ahead.front().second;
      ahead.pop_front();
    };
    read(BlockKind::kStacks, step, [&](const Block& block, const std::string& blob) {
      while (!ahead.empty() && (ahead.size() >= kMostAhead || bytesAhead > kMostBytesAhead)) {
        useFirst();
      }
      auto decode = [this, blob, start = block.start, into = std::exchange(spare, {})]() mutable {
        decodeStackBlock(blob, start, names_, into.stacks, into.samples);
        return std::move(into);
      };
      const auto where = blob.size() < kWorthAThread ? std::launch::deferred
                                                     : std::launch::async | std::launch::deferred;
      ahead.emplace_back(std::async(where, std::move(decode)), blob.size());
      bytesAhead += blob.size();
    });
    while (!ahead.empty()) {
      useFirst();
    }
  }

  void read(BlockKind kind, std::chrono::seconds step, const Use& use) {
    std::optional<std::string> host;
    for (const auto& [key, value] : selector_.labels) {
      host = key == "host" && kind == BlockKind::kStacks ? value : host;
    }
    read(reader_.blocksWhere("parent = 0 AND kind = ?1 AND (?2 IS NULL OR service = ?2) AND "
                             "(?3 IS NULL OR host = ?3) ORDER BY id",
                             indexOf(kind), selector_.service, host),
         step, use);
  }

  // Takes the coarsest blocks that the range and the step do not cut through.
  void read(const std::vector<Block>& blocks, std::chrono::seconds step, const Use& use) {
    for (const auto& block : blocks) {
      if (block.period.last < since_ || block.period.first >= until_) {
        continue;
      }
      const bool cut = block.start < since_ || block.period.last >= until_ ||
                       (step % block.resolution).count() != 0;
      const auto children =
          cut && block.resolution > kSecond ? reader_.children(block) : std::vector<Block>();
      if (children.empty()) {
        query_.checkTime();
        skipIfDamaged([&] { use(block, reader_.content(block)); });
      } else {
        read(children, step, use);
      }
    }
  }

  const StoreQuery& query_;
  const SQLite::Database& database_;
  HourReader reader_;
  HourState state_;
  Scan& scan_;
  const Selector& selector_;
  Second since_;
  Second until_;
  Dictionary names_;
};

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
  run(scan, selector, [&](Visit& hour) {
    hour.loadNames(stacks);
    hour.readTotals(grouping.contexts, !stacks, grouping.step);
    if (grouping.stacks && grouping.innermost == 0) {
      hour.sumStacks(scan, grouping.step);
    } else if (stacks) {
      hour.readStacks(grouping.step);
    }
  });
  return scan.finish();
}

FunctionTimes StoreQuery::functionTimes(const Selector& selector) {
  const bool stacks = choosesWithinServices(selector) || selector.focus || selector.ignore;
  FunctionScan scan(selector, limits_.bytes);
  run(scan, selector, [&](Visit& hour) {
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
  run(scan, search.selector, [&](Visit& hour) { hour.readRequests(scan, search); });
  return scan.finish();
}

void StoreQuery::run(Scan& scan, const Selector& selector,
                     const std::function<void(Visit&)>& readHour) {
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
      Visit visit(*this, database, scan, selector);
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
      auto records =
          entry.hasLosses ? Records{.losses = entry.profile()->records.losses} : Records{};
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
