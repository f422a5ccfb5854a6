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

HourVisit::HourVisit(const SQLite::Database& database, std::function<void()> checkWanted)
    : database_(database),
      reader_(database),
      state_(reader_.state()),
      checkWanted_(std::move(checkWanted)) {}

ScanPart HourVisit::begin(Scan& scan, bool withCode) {
  since_ = state_.edgeFrom(scan.selector().since);
  until_ = state_.edgeFrom(scan.selector().until);
  reader_.addContexts(names_);
  auto* const packed = scan.readsFunctions() ? nullptr : &functions_;
  if (withCode) {
    reader_.addCodeNames(names_, packed);
  }
  return {scan, names_, since_, until_, packed};
}

void HourVisit::read(Scan& scan, std::atomic<int>& spareThreads, const HourPieces* pieces) {
  const bool isLeftOut =
      pieces != nullptr && pieces->position == state_.position && pieces->areLeftOut();
  const bool withCode = scan.needsStacks() && !isLeftOut;
  auto part = begin(scan, withCode);
  const bool apart = scan.grouping().contexts || scan.selector().choosesWithinServices();
  forEachBlock(apart ? BlockKind::kTotals : BlockKind::kSums, scan, [&](const Block& block) {
    Stacks none;
    part.addTotals(decodeRecords(reader_.content(block), names_, none));
  });
  if (scan.takesFunctionSums()) {
    readFunctions(scan, part);
  } else if (withCode) {
    readStacks(scan, part, spareThreads, pieces);
  }
}

std::vector<std::pair<std::int64_t, Piece>> HourVisit::listPieces(Scan& scan) {
  const auto part = begin(scan, false);
  std::vector<std::pair<std::int64_t, Piece>> pieces;
  forEachBlock(BlockKind::kStacks, scan, [&](const Block& block) {
    const auto [digest, mayMatch] = findDigest(block, scan, part);
    pieces.emplace_back(
        block.id,
        Piece{block.resolution == kSecond ? block.period : Period{block.start, block.start},
              block.service,
              digest && !scan.needs().isSecondPass
                  ? workOfDigest(reader_.digestBytes(*digest, scan.summary()))
                  : scan.workOfStacks(reader_.contentBytes(block)),
              mayMatch ? 1.0 : 0.0});
  });
  return pieces;
}

void HourVisit::weigh(Scan& scan, std::atomic<int>& spareThreads, const HourPieces& pieces) {
  if (!pieces.areLeftOut()) {
    auto part = begin(scan, true);
    readStacks(scan, part, spareThreads, &pieces);
  }
}

// Only this thread reads the file, and the jobs decode.
void HourVisit::readStacks(Scan& scan, ScanPart& part, std::atomic<int>& spareThreads,
                           const HourPieces* pieces) {
  constexpr std::size_t kWorthAThread = 16'384;
  std::deque<Piece> unlisted;
  std::mutex mutex;
  std::vector<std::pair<Block, Piece*>> refused;  // whose digests did not serve after all
  Jobs jobs(spareThreads);
  const auto readBlock = [&](const Block& block, Piece& piece) {
    auto blob = reader_.content(block);
    const bool isLarge = blob.size() >= kWorthAThread;
    auto job = [&scan, &part, &piece, own = std::move(blob), start = block.start] {
      skipIfDamaged(scan, [&] { part.addStackBlock(own, start, piece); });
    };
    // A few seconds are quick to read, but their tables are nearly as large as a minute's.
    isLarge ? jobs.run(std::move(job), block.resolution == kSecond ? 1 : SIZE_MAX) : job();
  };
  const Use use = [&](const Block& block) {
    const bool isListed = pieces != nullptr && pieces->byId.contains(block.id);
    // A roll-up since the listing has made a parent for listed blocks.
    if (pieces != nullptr && !isListed && block.resolution > kSecond) {
      if (const auto children = reader_.children(block); !children.empty()) {
        return forEachBlock(children, scan, use);
      }
    }
    auto& piece = isListed ? *pieces->byId.at(block.id) : unlisted.emplace_back();
    const auto found = piece.factor > 0 ? findDigest(block, scan, part) : FoundDigest{{}, false};
    if (found.place) {
      jobs.run([&, block, digest = reader_.digestAt(*found.place, scan.summary())] {
        if (!part.addDigest(digest, piece)) {
          const std::lock_guard lock(mutex);
          refused.emplace_back(block, &piece);
        }
      });
    } else if (found.mayMatch) {
      readBlock(block, piece);
    }
  };
  forEachBlock(BlockKind::kStacks, scan, use);
  jobs.wait();
  for (const auto& [block, piece] : refused) {
    checkWanted_();
    readBlock(block, *piece);
  }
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
HourVisit::FoundDigest HourVisit::findDigest(const Block& block, const Scan& scan,
                                             const ScanPart& part) {
  const auto stored = reader_.digestContextsOf(block);
  if (!stored) {
    return {};
  }
  try {
    const auto contexts = decodeDigestContexts(*stored, names_);
    const auto matching = part.countMatching(contexts);
    if (matching == 0 || isCut(block) || !scan.takesDigests()) {
      return {.mayMatch = matching > 0};
    }
    if (matching == contexts.size()) {
      return {DigestPlace{block.id}};
    }
    if (scan.summary() == Summary::kLines) {
      return {};
    }
    return {reader_.routeDigestOf(
        block, [&](const std::string& encoded) { return part.areTheMatching(encoded, matching); })};
  } catch (const DamagedError&) {
    return {};
  }
}

// The names are read only once there is a request to use them.
void HourVisit::read(RequestScan& scan, const RequestSearch& search) {
  // The plus signs keep SQLite from the index of wall times.
  const auto byId = fmt::format("(id >= ?4 AND id < ?5 {}) AND +wall_ns >= ?1 ORDER BY +wall_ns",
                                reader_.isMigrated() ? "OR trace >= ?4 AND trace < ?5" : "");
  Sql row(database_,
          fmt::format("SELECT rowid, wall_ns, end_second, context FROM requests {} "
                      "WHERE end_second >= ?2 AND end_second < ?3 AND {} DESC",
                      search.id ? "" : "INDEXED BY requests_by_wall",
                      search.id ? byId : "wall_ns >= ?1 AND ?5 IS NULL ORDER BY wall_ns"),
          scan.threshold(), search.selector.since, search.selector.until, search.id,
          search.id ? std::optional(search.endOfIds()) : std::nullopt);
  Sql request(database_, "SELECT request FROM requests WHERE rowid = ?");
  std::string dictionary;
  while (row.executeStep() && Duration(row.number(1)) >= scan.threshold()) {
    checkWanted_();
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
      checkWanted_();
      skipIfDamaged(scan, [&] { use(block); });
    } else {
      forEachBlock(children, scan, use);
    }
  }
}

}  // namespace hotframe
