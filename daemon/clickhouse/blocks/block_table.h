// Beside its rows, a commit has its sampled time as stack blocks with digests, as an hour's file
// has. They leave out the hosts. A fleet's hour has hundreds of millions of rows, and its blocks
// answer in a thousandth of the time that the server takes to add those up.
//
// A commit by a daemon of an earlier release has no blocks, and neither has a roll-up of one.
#pragma once

#include <span>

#include "daemon/clickhouse/plan.h"
#include "daemon/clickhouse/table_writer.h"
#include "daemon/store/codec/digest.h"
#include "daemon/store/codec/packed_functions.h"

namespace hotframe::clickhouse {

// A block is within one hour, and its ids are those of its own names.
struct BlockHead {
  std::uint64_t commit = 0;
  std::uint64_t id = 0;
  // Rounded to its commit's level, unlike its samples' times, which may be finer.
  Period period;
  std::optional<std::string> service;  // none if it has several
  std::uint64_t bytes = 0;
  bool hasDigest = false;

  Second start() const { return roundedDown(period.first, Level::kHours); }
};

struct StoredBlock {
  // The numbers are stored.
  enum Part : std::uint8_t { kCode = 2, kContexts, kStacks, kFunctions, kCrown, kLines, kRoutes };
  static constexpr std::array kParts{kCode,  kContexts, kStacks, kFunctions,
                                     kCrown, kLines,    kRoutes};

  BlockHead head;
  std::string code;
  std::string contexts;
  std::string stacks;
  Digest digest;
  std::string routes;  // rows of their digests' contexts, functions and crowns

  std::string& operator[](Part part);
  // With `packed`, the functions go there. Throws DamagedError.
  Dictionary names(PackedFunctions* packed = nullptr) const;
};

void insertBlock(TableWriter& table, const Commit& commit, StoredBlock block);
// Says that the commit has all its blocks, which may be none.
void insertEnd(TableWriter& table, const Commit& commit);

// The blocks of each of these commits that has them.
using BlocksByCommit = std::map<std::uint64_t, std::vector<BlockHead>>;
BlocksByCommit readHeads(const Select& select, const Plan& plan);

// The blocks are of the reading's commits. Their other parts stay empty.
std::vector<StoredBlock> readBlocks(const Select& select, const Reading& reading,
                                    std::span<const BlockHead> heads,
                                    std::span<const StoredBlock::Part> parts);

// In order, as many at a time as are worth one statement.
std::vector<std::vector<BlockHead>> inBatches(const std::vector<BlockHead>& heads);

}  // namespace hotframe::clickhouse
