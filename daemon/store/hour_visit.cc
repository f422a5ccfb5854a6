#include "daemon/store/hour_visit.h"

#include <fmt/core.h>

#include <deque>
#include <future>

#include "daemon/store/segment.h"
#include "daemon/store/stack_block.h"

namespace hotframe {

HourVisit::HourVisit(const SQLite::Database& database, Scan& scan, const Selector& selector,
                     std::function<void()> checkTime)
    : database_(database),
      reader_(database),
      state_(reader_.state()),
      scan_(scan),
      selector_(selector),
      checkTime_(std::move(checkTime)),
      since_(state_.edgeFrom(selector.since)),
      until_(state_.edgeFrom(selector.until)) {
  scan.setRange(since_, until_);
}

void HourVisit::loadNames(bool code) {
  if (names_.contexts.size() == 1) {
    reader_.addContexts(names_);
  }
  if (code) {
    reader_.addCodeNames(names_);
  }
  scan_.useNames(names_);
}

void HourVisit::readTotals(bool contexts, bool samples, std::chrono::seconds step) {
  const bool apart = contexts || selector_.choosesWithinServices();
  read(apart ? BlockKind::kTotals : BlockKind::kSums, step, [&](const Block&, const auto& blob) {
    auto records = decodeRecords(blob, names_, names_.stacks);
    records.samples.resize(samples ? records.samples.size() : 0);
    scan_.useStacks();
    scan_.addRecords(records);
  });
}

void HourVisit::readStacks(std::chrono::seconds step) {
  Records records;
  decodeStacks(step, [&](StackedSamples& block) {
    std::swap(names_.stacks, block.stacks);
    records.samples.swap(block.samples);
    scan_.useStacks();
    scan_.addRecords(records);
  });
}

// Most stacks are in many blocks, and adding those up is quicker than looking each stack up.
void HourVisit::sumStacks(AggregateScan& scan, std::chrono::seconds step, std::size_t maxBytes) {
  StackSum sum;
  const auto handOver = [&] {
    auto all = sum.take();
    names_.stacks = std::move(all.stacks);
    scan.addChosen(all.samples);
  };
  decodeStacks(step, [&](StackedSamples& block) {
    scan.choose(block);
    sum.add(std::exchange(block, {}));
    if (sum.bytes() > maxBytes) {
      handOver();
    }
  });
  handOver();
}

void HourVisit::readFunctions(FunctionScan& scan) {
  read(BlockKind::kFunctions, {}, [&](const Block& block, const auto& blob) {
    scan.addBlock(decodeFunctionBlock(blob, block.start, names_));
  });
  scan.endBlocks();
}

// The names are read only once there is a request to use them.
void HourVisit::readRequests(RequestScan& scan, const RequestSearch& search) {
  scan.setRange(selector_.since, selector_.until);
  Sql row(database_,
          fmt::format("SELECT rowid, wall_ns, end_second, context FROM requests INDEXED BY {} "
                      "wall_ns >= ?2 AND end_second >= ?3 AND end_second < ?4 "
                      "ORDER BY wall_ns DESC",
                      search.id ? "requests_by_id WHERE id = ?1 AND" : "requests_by_wall WHERE"),
          search.id, scan.threshold(), selector_.since, selector_.until);
  Sql request(database_, "SELECT request FROM requests WHERE rowid = ?");
  while (row.executeStep() && Duration(row.number(1)) >= scan.threshold()) {
    checkTime_();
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

void HourVisit::skipIfDamaged(const std::function<void()>& use) {
  try {
    use();
  } catch (const DamagedError&) {
    names_.stacks.clear();
    scan_.markPartial();
  }
}

// Decoding takes most of the time, so other threads do it for the next few large blocks.
void HourVisit::decodeStacks(std::chrono::seconds step,
                             const std::function<void(StackedSamples&)>& use) {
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

void HourVisit::read(BlockKind kind, std::chrono::seconds step, const Use& use) {
  std::optional<std::string> host;
  for (const auto& [key, value] : selector_.labels) {
    host = key == kHostLabel && kind == BlockKind::kStacks ? value : host;
  }
  auto blocks = reader_.blocksWhere(
      "parent = 0 AND kind = ?1 AND (?2 IS NULL OR service = ?2) AND "
      "(?3 IS NULL OR host = ?3) ORDER BY id",
      indexOf(kind), selector_.service, host);
  // The requests' totals are with the time's, and are wanted beside any measure.
  const bool hasRequests = kind == BlockKind::kSums || kind == BlockKind::kTotals;
  std::erase_if(blocks, [&](const Block& block) {
    return !selector_.matches(Measure{block.measure}) &&
           !(hasRequests && block.measure == kTimeMeasure);
  });
  read(blocks, step, use);
}

// Takes the coarsest blocks that the range and the step do not cut through.
void HourVisit::read(const std::vector<Block>& blocks, std::chrono::seconds step, const Use& use) {
  for (const auto& block : blocks) {
    if (block.period.last < since_ || block.period.first >= until_) {
      continue;
    }
    const bool cut = block.start < since_ || block.period.last >= until_ ||
                     (step % block.resolution).count() != 0;
    const auto children =
        cut && block.resolution > kSecond ? reader_.children(block) : std::vector<Block>();
    if (children.empty()) {
      checkTime_();
      skipIfDamaged([&] { use(block, reader_.content(block)); });
    } else {
      read(children, step, use);
    }
  }
}

}  // namespace hotframe
