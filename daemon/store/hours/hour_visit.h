// Reads from one hour's file what a question needs, and hands it to the question's scan.
#pragma once

#include <algorithm>
#include <functional>
#include <map>

#include "daemon/store/hours/hour_file.h"
#include "daemon/store/scan/jobs.h"
#include "daemon/store/scan/request_scan.h"
#include "daemon/store/scan/scan.h"

namespace hotframe {

// The stack blocks that a question found in one hour, by their ids.
struct HourPieces {
  std::int64_t position = 0;  // the hour's, at that time
  std::map<std::int64_t, Piece*> byId;

  bool areLeftOut() const {
    return std::ranges::all_of(byId, [](const auto& each) { return each.second->factor == 0; });
  }
};

class HourVisit {
 public:
  // `checkWanted` is called between blocks, and may throw.
  HourVisit(const SQLite::Database& database, std::function<void()> checkWanted);

  const HourState& state() const { return state_; }

  // Call one of them, once. A damaged block makes the answer partial. Blocks that are newer than
  // the pieces, if there are any, are read as they are.
  void read(Scan& scan, std::atomic<int>& spareThreads, const HourPieces* pieces);
  void read(RequestScan& scan, const RequestSearch& search);
  // What `read` would take the stacks from, with the blocks' ids.
  std::vector<std::pair<std::int64_t, Piece>> listPieces(Scan& scan);
  // Reads only those pieces.
  void weigh(Scan& scan, std::atomic<int>& spareThreads, const HourPieces& pieces);

 private:
  using Use = std::function<void(const Block&)>;

  struct FoundDigest {
    std::optional<DigestPlace> place;
    bool mayMatch = true;  // any of the block's samples
  };

  ScanPart begin(Scan& scan, bool withCode);
  void readFunctions(Scan& scan, ScanPart& part);
  void readStacks(Scan& scan, ScanPart& part, std::atomic<int>& spareThreads,
                  const HourPieces* pieces);
  FoundDigest findDigest(const Block& block, const Scan& scan, const ScanPart& part);
  void forEachBlock(BlockKind kind, Scan& scan, const Use& use);
  void forEachBlock(const std::vector<Block>& blocks, Scan& scan, const Use& use);
  bool isCut(const Block& block) const {
    return block.start < since_ || block.period.last >= until_;
  }

  const SQLite::Database& database_;
  HourReader reader_;
  HourState state_;
  std::function<void()> checkWanted_;
  Second since_;
  Second until_;
  Dictionary names_;
  PackedFunctions functions_;
};

}  // namespace hotframe
