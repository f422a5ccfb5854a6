// Sums over requests, with a histogram of their wall times. They merge across time and hosts.
#pragma once

#include <map>

#include "daemon/profile/units.h"

namespace hotframe {

struct RequestStats {
  std::uint64_t count = 0;
  std::uint64_t errors = 0;  // those that failed
  Amount wall{};
  Amount cpu{};
  Duration longest{};
  std::uint64_t peakMemoryBytes = 0;
  // Requests by bucketOf their wall time.
  std::map<std::uint32_t, std::uint64_t> histogram;

  // Each power of two is cut into 32 buckets. The numbers are stored.
  static std::uint32_t bucketOf(Duration wall);

  void merge(const RequestStats& other);
  // The wall time that this share of the requests did not exceed, to within 1.6%.
  Duration percentile(double share) const;

  bool operator==(const RequestStats&) const = default;
};

}  // namespace hotframe
