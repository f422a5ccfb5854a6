// How much a route, a label's value or another name has been used.
#pragma once

#include <cstdint>

namespace hotframe {

struct Usage {
  // A name earns its place by traffic or by time, and a request counts like this much time.
  static constexpr double kSecondsLikeARequest = 0.1;

  std::uint64_t requests = 0;
  std::uint64_t served = 0;  // those that were neither redirected nor refused
  double seconds = 0;

  double weight() const { return seconds + kSecondsLikeARequest * static_cast<double>(requests); }
};

}  // namespace hotframe
