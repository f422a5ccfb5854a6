#include "daemon/store/hours/hour_visit.h"

#include <fmt/core.h>

#include "daemon/store/codec/digest.h"
#include "daemon/store/codec/function_block.h"
#include "daemon/store/codec/segment.h"

namespace hotframe {
namespace {

void skipIfDamaged(auto& scan, const auto& use) {
  try {
    use();
  } catch (const DamagedError&) {
    scan.markPartial();
  }
}

}  // namespace

HourVisit::HourVisit(const SQLite::Database& database, std::function<void()> checkTime)
    : database_(database),
      reader_(database),
      state_(reader_.state()),
      checkTime_(std::move(checkTime)) {}

void HourVisit::read(Scan& scan, std::atomic<int>& spareThreads) {
  const auto& selector = scan.selector();
  since_ = state_.edgeFrom(selector.since);
  until_ = state_.edgeFrom(selector.until);
  reader_.addContexts(names_);
  PackedFunctions functions;
  auto* const packed = scan.readsFunctions() ? nullptr : &functions;
  if (scan.needsStacks()) {
    reader_.addCodeNames(names_, packed);
  }
  ScanPart part(scan, names_, since_, until_, packed);

  const bool apart = scan.grouping().contexts || selector.choosesWithinServices();
  forEachBlock(apart ? BlockKind::kTotals : BlockKind::kSums, scan, [&](const Block& block) {
    Stacks none;
    part.addTotals(decodeRecords(reader_.content(block), names_, none));
  });
  if (scan.summary() == Summary::kFunctions && !selector.choosesWithinServices()) {
    readFunctions(scan, part);
  } else if (scan.needsStacks()) {
    readStacks(scan, part, spareThreads);
  }
}

// Only this thread reads the file, and the jobs decode.
void HourVisit::readStacks(Scan& scan, ScanPart& part, std::atomic<int>& spareThreads) {
  constexpr std::size_t kWorthAThread = 16'384;
  std::mutex mutex;
  std::vector<Block> refused;  // whose digests did not serve after all
  Jobs jobs(spareThreads);
  const auto readBlock = [&](const Block& block) {
    auto blob = reader_.content(block);
    const bool isLarge = blob.size() >= kWorthAThread;
    auto job = [&scan, &part, own = std::move(blob), start = block.start] {
      skipIfDamaged(scan, [&] { part.addStackBlock(own, start); });
    };
    isLarge ? jobs.run(std::move(job)) : job();
  };
  forEachBlock(BlockKind::kStacks, scan, [&](const Block& block) {
    auto found = !isCut(block) && scan.takesDigests() ? findDigest(block, scan.summary(), part)
                                                      : FoundDigest{};
    if (found.digest) {
      jobs.run([&, block, digest = std::move(*found.digest)] {
        if (!part.addDigest(digest)) {
          const std::lock_guard lock(mutex);
          refused.push_back(block);
        }
      });
    } else if (found.mayMatch) {
      readBlock(block);
    }
  });
  jobs.wait();
  forEachBlock(refused, scan, readBlock);
  jobs.wait();
}

void HourVisit::readFunctions(Scan& scan, ScanPart& part) {
  FunctionSums sums(part.counts().functions.size);
  forEachBlock(BlockKind::kFunctions, scan, [&](const Block& block) {
    for (const auto& group :
         decodeFunctionBlock(reader_.content(block), block.start, part.counts()).groups) {
      if (since_ <= group.time && group.time < until_ &&
          scan.selector().state.value_or(group.state) == group.state) {
        for (const auto& row : group.functions) {
          sums.add(row.function, row.self, row.total);
        }
      }
    }
  });
  part.addRows(sums.take());
}

// A damaged digest loses nothing.
HourVisit::FoundDigest HourVisit::findDigest(const Block& block, Summary summary,
                                             const ScanPart& part) {
  const auto stored = reader_.digestOf(block, "contexts");
  if (!stored) {
    return {};
  }
  try {
    const auto contexts = decodeDigestContexts(*stored, names_);
    if (const auto matching = part.countMatching(contexts); matching < contexts.size()) {
      if (matching == 0 || summary == Summary::kLines) {
        return {.mayMatch = matching > 0};
      }
      return {reader_.routeDigestOf(block, [&](const std::string& encoded) {
        return part.areTheMatching(encoded, matching);
      })};
    }
  } catch (const DamagedError&) {
    return {};
  }
  const auto column = [&](const char* name, bool isWanted) {
    return isWanted ? reader_.digestOf(block, name).value_or("") : "";
  };
  return {Digest{.lines = column("lines", summary == Summary::kLines),
                 .crown = column("crown", summary == Summary::kCrown),
                 .functions = column("functions", summary != Summary::kLines)}};
}

// The names are read only once there is a request to use them.
void HourVisit::read(RequestScan& scan, const RequestSearch& search) {
  Sql row(database_,
          fmt::format("SELECT rowid, wall_ns, end_second, context FROM requests INDEXED BY {} "
                      "wall_ns >= ?2 AND end_second >= ?3 AND end_second < ?4 "
                      "ORDER BY wall_ns DESC",
                      search.id ? "requests_by_id WHERE id = ?1 AND" : "requests_by_wall WHERE"),
          search.id, scan.threshold(), search.selector.since, search.selector.until);
  Sql request(database_, "SELECT request FROM requests WHERE rowid = ?");
  std::string dictionary;
  while (row.executeStep() && Duration(row.number(1)) >= scan.threshold()) {
    checkTime_();
    if (names_.contexts.size() == 1) {
      reader_.addContexts(names_);
      scan.useNames(names_);
    }
    if (!scan.wants(row.second(2), requiredId(row.number(3), names_.contexts))) {
      continue;
    }
    if (names_.functions.size() == 1) {
      dictionary = reader_.requestDictionary();
      reader_.addCodeNames(names_);
      scan.useNames(names_);
    }
    request.with(row.number(0)).executeStep();
    skipIfDamaged(scan, [&] {
      scan.addRequests(decodeRecords(request.bytes(0), names_, names_.stacks, dictionary).requests);
    });
  }
}

void HourVisit::forEachBlock(BlockKind kind, Scan& scan, const Use& use) {
  const auto& selector = scan.selector();
  std::optional<std::string> host;
  for (const auto& [key, value] : selector.labels) {
    host = key == kHostLabel && kind == BlockKind::kStacks ? value : host;
  }
  auto blocks = reader_.blocksWhere(
      "parent = 0 AND kind = ?1 AND (?2 IS NULL OR service = ?2) AND "
      "(?3 IS NULL OR host = ?3) ORDER BY id",
      indexOf(kind), selector.service, host);
  // The requests' totals are with the time's, and are wanted beside any measure.
  const bool hasRequests = kind == BlockKind::kSums || kind == BlockKind::kTotals;
  std::erase_if(blocks, [&](const Block& block) {
    return !selector.matches(Measure{block.measure}) &&
           !(hasRequests && block.measure == kTimeMeasure);
  });
  forEachBlock(blocks, scan, use);
}

// Takes the coarsest blocks that the range and the step do not cut through.
void HourVisit::forEachBlock(const std::vector<Block>& blocks, Scan& scan, const Use& use) {
  for (const auto& block : blocks) {
    if (block.period.last < since_ || block.period.first >= until_) {
      continue;
    }
    const bool cut = isCut(block) || (scan.grouping().step % block.resolution).count() != 0;
    const auto children =
        cut && block.resolution > kSecond ? reader_.children(block) : std::vector<Block>();
    if (children.empty()) {
      checkTime_();
      skipIfDamaged(scan, [&] { use(block); });
    } else {
      forEachBlock(children, scan, use);
    }
  }
}

}  // namespace hotframe
