// The clocks that the agent reads.
#pragma once

#include <chrono>
#include <ctime>

namespace hotframe::agent {

using Nanos = std::chrono::nanoseconds;
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

// Zero if the clock's thread has ended.
inline Nanos readClock(clockid_t clock) noexcept {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

inline timespec toTimespec(Nanos time) noexcept {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {.tv_sec = seconds.count(), .tv_nsec = (time - seconds).count()};
}

}  // namespace hotframe::agent
