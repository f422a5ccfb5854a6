// The model's units of time, and sums that cannot overflow.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

namespace hotframe {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;
using Second = std::chrono::sys_seconds;

// Weights and counts come from untrusted peers and are never negative, so sums saturate.
inline void addTo(Duration& sum, Duration more) {
  sum = more > Duration::max() - sum ? Duration::max() : sum + more;
}

inline void addTo(std::uint64_t& sum, std::uint64_t more) {
  constexpr auto kLargest = std::numeric_limits<std::uint64_t>::max();
  sum = more > kLargest - sum ? kLargest : sum + more;
}

// The factor is not negative.
inline Duration scaled(Duration weight, double factor) {
  const auto exact = weight * factor;
  return exact < Duration::max() ? std::chrono::round<Duration>(exact) : Duration::max();
}

inline Second secondOf(Time time) { return std::chrono::floor<std::chrono::seconds>(time); }

}  // namespace hotframe
