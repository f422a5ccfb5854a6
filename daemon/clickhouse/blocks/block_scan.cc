#include "daemon/clickhouse/blocks/block_scan.h"

#include "daemon/store/codec/segment.h"
#include "daemon/store/scan/jobs.h"

namespace hotframe::clickhouse {
namespace {

bool isCut(const BlockHead& head, const Reading& reading) {
  return head.period.first < reading.since || head.period.last >= reading.until;
}

// What is read of a block: a summary, or else one of its two stack blocks.
using Way = std::pair<Summary, StoredBlock::Part>;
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
bool addDigestOf(StoredBlock& block, std::uint32_t contexts, ScanPart& part) {
  std::vector<ContextId> all;
  for (std::uint32_t i = 1; i < contexts; ++i) {
    all.push_back(ContextId{i});
  }
  const auto matching = part.countMatching(all);
  if (matching == 0 || matching == all.size()) {
    return matching == 0 || part.addDigest(block.digest);
  }
  for (RowReader routes(std::move(block.routes)); routes.more();) {
    Digest route;
    routes.read(route.contexts, route.functions, route.crown);
    if (part.areTheMatching(route.contexts, matching)) {
      return part.addDigest(route);
    }
  }
  return false;
}

void scanBatch(const Select& select, const Reading& reading, std::span<const BlockHead> heads,
               Way way, Scan& scan) {
  for (auto& block : readBlocks(select, reading, heads, partsFor(way, scan.selector()))) {
    try {
      PackedFunctions functions;
      auto* const packed = scan.readsFunctions() ? nullptr : &functions;
      const auto names = block.names(packed);
      const bool cut = isCut(block.head, reading);
      ScanPart part(scan, names, cut ? reading.since : Second::min(),
                    cut ? reading.until : Second::max(), packed);
      if (way.first == Summary::kNone) {
        part.addStackBlock(block[way.second], block.head.start);
      } else if (!addDigestOf(block, names.contexts.size(), part)) {
        scanBatch(select, reading, {&block.head, 1}, kWholeStacks, scan);
      }
    } catch (const DamagedError&) {
      scan.markPartial();
    }
  }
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

void scanBlocks(const Select& select, const Plan& plan, const BlocksByCommit& blocks, Scan& scan) {
  constexpr std::uint64_t kBatchBytes = 2'000'000;
  std::atomic<int> spare = Jobs::threadsForAQuestion();
  Jobs jobs(spare);
  for (const auto& reading : plan) {
    std::map<Way, std::vector<BlockHead>> wanted;
    for (const auto& commit : reading.commits) {
      const auto& [coverage, heads] = blocks.at(commit.id);
      if (coverage.isPartial) {
        scan.markPartial();
      }
      for (const auto& head : heads) {
        if (mayMatch(head, reading, scan.selector())) {
          wanted[wayFor(head, reading, scan)].push_back(head);
        }
      }
    }
    for (const auto& [way, heads] : wanted) {
      for (const auto batch : inBatches(heads, kBatchBytes)) {
        jobs.run([&, chosen = way, own = std::vector(batch.begin(), batch.end())] {
          scanBatch(select, reading, own, chosen, scan);
        });
      }
    }
  }
  jobs.wait();
}

}  // namespace hotframe::clickhouse
