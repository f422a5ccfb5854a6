// Hands a question's scan the blocks that it needs, or only their digests.
#pragma once

#include "daemon/clickhouse/blocks/block_table.h"
#include "daemon/store/scan/scan.h"

namespace hotframe::clickhouse {

// Whose blocks have all that the question keeps apart or chooses by.
HostKeys hostsFor(const Scan& scan);

// Moves the commits that have blocks into the plan that it returns.
Plan takeCommitsWith(const BlocksByCommit& blocks, Plan& plan);

// The blocks of a plan's commits that may have what a question is about.
class BlockScan {
 public:
  // What is read of a block: a summary, or else one of its two stack blocks.
  using Way = std::pair<Summary, StoredBlock::Part>;

  // The plan has to stay in place. `select` is called on several threads.
  BlockScan(const Select& select, const Plan& plan, const BlocksByCommit& lists, Scan& scan);

  std::span<Piece> pieces() { return pieces_; }
  // Those whose factor is not zero. A damaged block makes the answer partial.
  void read(Scan& scan);

 private:
  std::vector<BlockHead> headsAt(std::span<const std::size_t> places) const;
  void readBatch(std::span<const std::size_t> batch, Way way, Scan& scan);

  const Select& select_;
  // These three go together.
  std::vector<Piece> pieces_;
  std::vector<BlockHead> heads_;
  std::vector<const Reading*> readings_;
};

}  // namespace hotframe::clickhouse
