// How an hour's blocks become coarser ones.
#include <fmt/core.h>

#include "daemon/os/log.h"
#include "daemon/profile/tally.h"
#include "daemon/store/codec/digest.h"
#include "daemon/store/codec/function_block.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/hours/hour_writer.h"
#include "daemon/store/hours/kept_requests.h"

namespace hotframe {
namespace {

// Adds up blocks of one kind. A damaged block throws before it has added anything.
class BlockMerger {
 public:
  BlockMerger(const Dictionary& names, const Block& parent)
      : names_(names),
        parent_(parent),
        functions_(
            kStateNames.size(),
            FunctionSums(parent.kind == BlockKind::kFunctions ? names.functions.size() : 0)) {}

  // What does not fit goes into another block.
  bool isFull() const {
    constexpr std::size_t kMaxBytes = std::size_t{232} << 20;
    return stacks_.bytes() + tally_.bytes() > kMaxBytes;
  }

  void add(const Block& child, const std::string& content) {
    if (parent_.kind == BlockKind::kFunctions) {
      addFunctions(decodeFunctionBlock(content, child.start, names_));
    } else if (parent_.kind == BlockKind::kStacks) {
      StackedSamples block;
      decodeStackBlock(content, child.start, names_, block.stacks, block.samples);
      for (auto& sample : block.samples) {
        sample.time = parent_.start;
      }
      stacks_.add(std::move(block));
    } else {
      Stacks none;
      const auto records = decodeRecords(content, names_, none);
      addAll(records.samples);
      addAll(records.losses);
      addAll(records.requestTotals);
      addAll(records.speeds);
    }
  }

  DigestedBlock encode() {
    if (parent_.kind == BlockKind::kFunctions) {
      FunctionBlock block{tick_};
      for (std::size_t state = 0; state < kStateNames.size(); ++state) {
        block.groups.push_back(
            {parent_.start, static_cast<ThreadState>(state), functions_[state].take()});
      }
      return {encodeFunctionBlock(block, parent_.start)};
    }
    if (parent_.kind == BlockKind::kStacks) {
      const auto sum = stacks_.take();
      const bool staysLong = parent_.resolution == kHour;
      return encodeWithDigest(sum.stacks, sum.samples, parent_.start, names_,
                              {staysLong, staysLong});
    }
    return {encodeRecords(names_, {}, tally_.take())};
  }

 private:
  void addFunctions(const FunctionBlock& block) {
    tick_ = block.tick;
    for (const auto& group : block.groups) {
      for (const auto& row : group.functions) {
        functions_[indexOf(group.state)].add(row.function, row.self, row.total);
      }
    }
  }

  void addAll(const auto& records) {
    for (auto record : records) {
      record.time = parent_.start;
      tally_.add(record);
    }
  }

  const Dictionary& names_;
  const Block& parent_;
  std::vector<FunctionSums> functions_;  // by state
  std::uint64_t tick_ = 0;
  StackSum stacks_;
  Tally tally_;
};

// The blocks of a minute are due once none has come for a while, or the first has waited long.
constexpr const char* kDueSeconds = R"(
  id IN (SELECT id FROM (
    SELECT id, min(stored) OVER siblings AS first, max(stored) OVER siblings AS last
    FROM blocks INDEXED BY unrolled_blocks WHERE parent = 0 AND resolution = 1 AND start + 60 <= ?1
    WINDOW siblings AS (PARTITION BY start, kind, service, host, user, measure))
  WHERE last <= ?1 OR first <= ?2)
  ORDER BY start, kind, service, host, user, measure, id)";

constexpr const char* kDueMinutes = R"(
  parent = 0 AND resolution = 60 ORDER BY kind, service, host, user, measure, start, id)";

}  // namespace

std::size_t HourWriter::rollUp(const Schedule& schedule) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  const auto settled = schedule.now - schedule.hourPatience();
  WriteTransaction transaction(database_);
  auto due = reader_.blocksWhere(kDueSeconds, schedule.now - schedule.patience, settled);
  if (due.empty() && hour_ + kHour <= settled && !reader_.state().trimmed &&
      scalar(database_, "SELECT 1 FROM blocks WHERE resolution = 1 AND (parent = 0 OR stored > ?)",
             settled) == 0) {
    due = reader_.blocksWhere(kDueMinutes);
    if (!due.empty() && scalar(database_, "SELECT count(*) FROM names") > 2) {
      saveNames(true);
    }
    if (!due.empty()) {
      compressRequestsTogether(database_);
    }
  }

  std::size_t made = 0;
  for (auto at = due.begin();
       at != due.end() && (made == 0 || std::chrono::steady_clock::now() < deadline); ++made) {
    const auto end = std::find_if(at, due.end(), [&](const Block& block) {
      return block.kind != at->kind || block.service != at->service || block.host != at->host ||
             block.user != at->user || block.measure != at->measure ||
             (block.resolution == kSecond && block.start != at->start);
    });
    rollUp({at, end}, schedule.now);
    at = end;
  }
  transaction.commit();
  return made;
}

// A minute's samples are all at its start, so its bytes serve for the hour too.
void HourWriter::rollUpAlone(const Block& minute, const std::string& content, Second now) {
  auto hour = minute;
  hour.resolution = kHour;
  hour.start = hour_;
  const auto id = insert(hour, content, now);
  write("INSERT INTO digests SELECT ?, contexts, functions, crown, lines FROM digests WHERE id = ?",
        id, minute.id);
  write("UPDATE blocks SET parent = ? WHERE id = ?", id, minute.id);
}

void HourWriter::rollUp(const std::vector<Block>& children, Second now) {
  auto parent = children.front();
  parent.period = {};
  if (std::exchange(parent.resolution, kMinute) == kMinute) {
    parent.resolution = kHour;
    parent.start = hour_;
  }
  BlockMerger merger(names_.dictionary(), parent);
  std::vector<std::int64_t> merged;
  for (const auto& child : children) {
    if (merger.isFull()) {
      break;
    }
    try {
      const auto content = reader_.content(child);
      if (parent.resolution == kHour && parent.kind == BlockKind::kStacks &&
          hasLoneStacks(content, names_.dictionary())) {
        rollUpAlone(child, content, now);
        break;
      }
      merger.add(child, content);
      merged.push_back(child.id);
      parent.period.include(child.period);
    } catch (const DamagedError& error) {
      // If its own children are still there, nothing is lost.
      if (Sql(database_, "UPDATE blocks SET parent = 0 WHERE parent = ?", child.id).exec() == 0) {
        write("UPDATE state SET partial = 1");
      }
      remove("id = ?", child.id);
      logWarning(
          fmt::format("a block of {} was dropped: {}", database_.getFilename(), error.what()));
    }
  }
  if (!merged.empty()) {
    const auto [content, digest, routes, innermost] = merger.encode();
    const auto id = insert(parent, content, now);
    if (digest) {
      write("INSERT INTO digests VALUES (?, ?, ?, ?, ?)", id, digest->contexts, digest->functions,
            digest->crown, digest->lines);
    }
    for (const auto& route : routes) {
      write("INSERT INTO route_digests VALUES (?, ?, ?, ?)", id, route.contexts, route.functions,
            route.crown);
    }
    Sql adopt(database_, "UPDATE blocks SET parent = ? WHERE id = ?");
    for (const auto child : merged) {
      adopt.with(id, child).exec();
    }
  }
}

}  // namespace hotframe
