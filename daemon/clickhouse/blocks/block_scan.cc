#include "daemon/clickhouse/blocks/block_scan.h"

#include "daemon/store/codec/segment.h"
#include "daemon/store/scan/jobs.h"

namespace hotframe::clickhouse {
namespace {

bool isCut(const BlockHead& head, const Reading& reading) {
  return head.period.first < reading.since || head.period.last >= reading.until;
}

using Way = BlockScan::Way;
constexpr Way kWholeStacks{Summary::kNone, StoredBlock::kStacks};

bool mayMatch(const BlockHead& head, const Reading& reading, const Selector& selector) {
  return head.period.last >= reading.since && head.period.first < reading.until &&
         (!selector.service || !head.service || head.service == selector.service) &&
         (!head.measure || selector.matches(Measure{*head.measure}));
}

Way wayFor(const BlockHead& head, const Reading& reading, const Scan& scan) {
  // Digests of routes have no lines, and blocks of seconds have no such digests.
  const bool needsRoutes = scan.selector().route.has_value();
  const bool hasRoutes =
      reading.commits.front().level != Level::kSeconds && scan.summary() != Summary::kLines;
  if (scan.takesDigests() && head.hasDigest && !isCut(head, reading) &&
      (!needsRoutes || hasRoutes)) {
    return {scan.summary(), {}};
  }
  return scan.takesInnermost() && head.hasInnermost ? Way{Summary::kNone, StoredBlock::kInnermost}
                                                    : kWholeStacks;
}

std::vector<StoredBlock::Part> partsFor(Way way, const Selector& selector) {
  using enum StoredBlock::Part;
  const auto [summary, stacks] = way;
  std::vector parts{kCode, kContexts,
                    summary == Summary::kNone    ? stacks
                    : summary == Summary::kLines ? kLines
                                                 : kFunctions};
  if (summary == Summary::kCrown) {
    parts.push_back(kCrown);
  }
  if (summary != Summary::kNone && summary != Summary::kLines && selector.choosesWithinServices()) {
    parts.push_back(kRoutes);
  }
  return parts;
}

// False if the block's stacks have to be read.
bool addDigestOf(StoredBlock& block, std::uint32_t contexts, ScanPart& part, Piece& piece) {
  std::vector<ContextId> all;
  for (std::uint32_t i = 1; i < contexts; ++i) {
    all.push_back(ContextId{i});
  }
  const auto matching = part.countMatching(all);
  if (matching == 0 || matching == all.size()) {
    return matching == 0 || part.addDigest(block.digest, piece);
  }
  for (RowReader routes(std::move(block.routes)); routes.more();) {
    Digest route;
    routes.read(route.contexts, route.functions, route.crown);
    if (part.areTheMatching(route.contexts, matching)) {
      return part.addDigest(route, piece);
    }
  }
  return false;
}

// A head has only the bytes of all parts together, of which each has about the same share in any
// block.
Work workOf(const BlockHead& head, Way way, const Scan& scan) {
  // Digests of routes serve no label.
  const auto& labels = scan.selector().labels;
  const bool mayBeRefused =
      scan.needs().isSecondPass ||
      std::ranges::any_of(labels, [](const Label& label) { return label.first != kHostLabel; });
  if (way.first != Summary::kNone && !mayBeRefused) {
    return workOfDigest(head.bytes / 8);
  }
  const auto sixths = way.second == StoredBlock::kInnermost ? 1 : head.hasDigest ? 4 : 6;
  return scan.workOfStacks(head.bytes / 6 * sixths);
}

}  // namespace

HostKeys hostsFor(const Scan& scan) {
  const auto& labels = scan.selector().labels;
  if (const auto host = std::ranges::find(labels, kHostLabel, &Label::first);
      host != labels.end()) {
    return {keyOfHost(host->second)};
  }
  return scan.keepsContextsOfStacks() && scan.grouping().hosts ? kEachHost : HostKeys{kWholeFleet};
}

Plan takeCommitsWith(const BlocksByCommit& blocks, Plan& plan) {
  auto taken = plan;
  const auto keep = [&](Plan& from, bool withBlocks) {
    for (auto& reading : from) {
      std::erase_if(reading.commits,
                    [&](const Commit& commit) { return blocks.contains(commit.id) != withBlocks; });
    }
    std::erase_if(from, [](const Reading& reading) { return reading.commits.empty(); });
  };
  keep(taken, true);
  keep(plan, false);
  return taken;
}

BlockScan::BlockScan(const Select& select, const Plan& plan, const BlocksByCommit& lists,
                     Scan& scan)
    : select_(select) {
  for (const auto& reading : plan) {
    for (const auto& commit : reading.commits) {
      const auto& [coverage, heads] = lists.at(commit.id);
      if (coverage.isPartial) {
        scan.markPartial();
      }
      for (const auto& head : heads) {
        if (mayMatch(head, reading, scan.selector())) {
          const Period inRange{std::max(head.period.first, reading.since),
                               std::min(head.period.last, reading.until - std::chrono::seconds(1))};
          pieces_.push_back(
              {inRange, head.service, workOf(head, wayFor(head, reading, scan), scan)});
          heads_.push_back(head);
          readings_.push_back(&reading);
        }
      }
    }
  }
}

void BlockScan::read(Scan& scan) {
  constexpr std::uint64_t kBatchBytes = 2'000'000;
  std::map<std::pair<const Reading*, Way>, std::vector<std::size_t>> wanted;
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    if (pieces_[i].factor > 0) {
      wanted[{readings_[i], wayFor(heads_[i], *readings_[i], scan)}].push_back(i);
    }
  }
  std::atomic<int> spare = Jobs::threadsForAQuestion();
  Jobs jobs(spare);
  for (const auto& [key, places] : wanted) {
    std::span<const std::size_t> left = places;
    for (const auto heads = headsAt(left); const auto batch : inBatches(heads, kBatchBytes)) {
      jobs.run(
          [&, way = key.second, own = left.first(batch.size())] { readBatch(own, way, scan); });
      left = left.subspan(batch.size());
    }
  }
  jobs.wait();
}

std::vector<BlockHead> BlockScan::headsAt(std::span<const std::size_t> places) const {
  std::vector<BlockHead> heads;
  heads.reserve(places.size());
  for (const auto place : places) {
    heads.push_back(heads_[place]);
  }
  return heads;
}

// They are of one reading.
void BlockScan::readBatch(std::span<const std::size_t> batch, Way way, Scan& scan) {
  const auto& reading = *readings_[batch.front()];
  auto blocks = readBlocks(select_, reading, headsAt(batch), partsFor(way, scan.selector()));
  for (std::size_t i = 0; i < batch.size(); ++i) {
    auto& block = blocks[i];
    auto& piece = pieces_[batch[i]];
    try {
      PackedFunctions functions;
      auto* const packed = scan.readsFunctions() ? nullptr : &functions;
      const auto names = block.names(packed);
      const bool cut = isCut(block.head, reading);
      ScanPart part(scan, names, cut ? reading.since : Second::min(),
                    cut ? reading.until : Second::max(), packed);
      if (way.first == Summary::kNone) {
        part.addStackBlock(block[way.second], block.head.start, piece);
      } else if (!addDigestOf(block, names.contexts.size(), part, piece)) {
        readBatch(batch.subspan(i, 1), kWholeStacks, scan);
      }
    } catch (const DamagedError&) {
      scan.markPartial();
    }
  }
}

}  // namespace hotframe::clickhouse
