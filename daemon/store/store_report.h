// What a store says about itself, for `status`, the metrics and the health check.
#pragma once

#include "daemon/profile/profile.h"
#include "daemon/store/retention.h"

namespace hotframe {

// Since the store was opened.
struct StoreCounters {
  std::uint64_t receivedSegments = 0;
  std::uint64_t repeatedSegments = 0;  // received again, and ignored
  std::uint64_t unsentSegmentsDropped = 0;
  std::uint64_t compactions = 0;
  std::uint64_t maintenanceFailures = 0;
  std::uint64_t damagedFiles = 0;
  std::uint64_t queriesOverLimit = 0;
};

struct StoreSummary {
  std::string location;
  Retention retention;
  std::uint64_t bytes = 0;
  std::uint64_t segments = 0;  // and the blocks that they were compacted into
  Period period;
  std::vector<Loss> losses;  // one for each cause
  StoreCounters counters;
  // Why compaction or retention fails, if it does.
  std::string error;
  // The paths of damaged files that were set aside and are still there.
  std::vector<std::string> setAside;
};

// Any thread may call it.
class StoreReport {
 public:
  virtual ~StoreReport() = default;

  virtual std::string id() const = 0;
  virtual StoreSummary summary() const = 0;
  // Why nothing can be stored, if that is known without trying. It does not wait.
  virtual std::string problem() const { return ""; }
};

}  // namespace hotframe
