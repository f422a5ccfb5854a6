#include "daemon/clickhouse/blocks/block_scan.h"

#include "daemon/store/codec/segment.h"
#include "daemon/store/scan/jobs.h"

namespace hotframe::clickhouse {
namespace {

bool isCut(const BlockHead& head, const Reading& reading) {
  return head.period.first < reading.since || head.period.last >= reading.until;
}

std::vector<StoredBlock::Part> partsFor(Summary summary, const Selector& selector) {
  using enum StoredBlock::Part;
  std::vector parts{kCode, kContexts,
                    summary == Summary::kNone    ? kStacks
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

void scanBatch(const Select& select, const Reading& reading, const std::vector<BlockHead>& heads,
               Summary summary, Scan& scan) {
  for (auto& block : readBlocks(select, reading, heads, partsFor(summary, scan.selector()))) {
    try {
      PackedFunctions functions;
      auto* const packed = scan.readsFunctions() ? nullptr : &functions;
      const auto names = block.names(packed);
      const bool cut = isCut(block.head, reading);
      ScanPart part(scan, names, cut ? reading.since : Second::min(),
                    cut ? reading.until : Second::max(), packed);
      if (summary == Summary::kNone) {
        part.addStackBlock(block.stacks, block.head.start());
      } else if (!addDigestOf(block, names.contexts.size(), part)) {
        scanBatch(select, reading, {block.head}, Summary::kNone, scan);
      }
    } catch (const DamagedError&) {
      scan.markPartial();
    }
  }
}

}  // namespace

bool blocksCanAnswer(const Selector& selector, Grouping grouping) {
  const bool keepsContexts =
      grouping.contexts || (grouping.projection != nullptr && grouping.projection->wantsContexts());
  return selector.measure && selector.matches(Measure{}) && grouping.step.count() == 0 &&
         !(keepsContexts && grouping.hosts) &&
         std::ranges::find(selector.labels, kHostLabel, &Label::first) == selector.labels.end();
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
  const auto& service = scan.selector().service;
  std::atomic<int> spare = Jobs::threadsForAQuestion();
  Jobs jobs(spare);
  for (const auto& reading : plan) {
    std::map<Summary, std::vector<BlockHead>> wanted;
    for (const auto& commit : reading.commits) {
      for (const auto& head : blocks.at(commit.id)) {
        if (head.period.last >= reading.since && head.period.first < reading.until &&
            (!service || !head.service || head.service == service)) {
          // Those of seconds have no digests of routes.
          const bool mayServe =
              head.hasDigest && !isCut(head, reading) &&
              (commit.level != Level::kSeconds || !scan.selector().choosesWithinServices());
          wanted[scan.takesDigests() && mayServe ? scan.summary() : Summary::kNone].push_back(head);
        }
      }
    }
    for (const auto& [summary, heads] : wanted) {
      for (auto& batch : inBatches(heads)) {
        jobs.run([&, part = summary, own = std::move(batch)] {
          scanBatch(select, reading, own, part, scan);
        });
      }
    }
  }
  jobs.wait();
}

}  // namespace hotframe::clickhouse
