// Reads from one hour's file what a question needs, and hands it to the question's scan.
#pragma once

#include <functional>

#include "daemon/store/hours/hour_file.h"
#include "daemon/store/scan/jobs.h"
#include "daemon/store/scan/request_scan.h"
#include "daemon/store/scan/scan.h"

namespace hotframe {

class HourVisit {
 public:
  // `checkTime` is called between blocks, and may throw.
  HourVisit(const SQLite::Database& database, std::function<void()> checkTime);

  const HourState& state() const { return state_; }

  // Call one of them, once. A damaged block makes the answer partial.
  void read(Scan& scan, std::atomic<int>& spareThreads);
  void read(RequestScan& scan, const RequestSearch& search);

 private:
  using Use = std::function<void(const Block&)>;

  struct FoundDigest {
    std::optional<Digest> digest;
    bool mayMatch = true;  // any of the block's samples
  };

  void readFunctions(Scan& scan, ScanPart& part);
  void readStacks(Scan& scan, ScanPart& part, std::atomic<int>& spareThreads);
  FoundDigest findDigest(const Block& block, Summary summary, const ScanPart& part);
  void forEachBlock(BlockKind kind, Scan& scan, const Use& use);
  void forEachBlock(const std::vector<Block>& blocks, Scan& scan, const Use& use);
  bool isCut(const Block& block) const {
    return block.start < since_ || block.period.last >= until_;
  }

  const SQLite::Database& database_;
  HourReader reader_;
  HourState state_;
  std::function<void()> checkTime_;
  Second since_;
  Second until_;
  Dictionary names_;
};

}  // namespace hotframe
