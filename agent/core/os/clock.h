// The clocks that the agent reads.
#pragma once

#include <sys/types.h>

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

// The variant of a CPU clock that gains a whole tick of the kernel whenever that finds the thread
// running. The two lowest bits of a clock's number choose how it counts.
inline clockid_t chargedClock(clockid_t cpuClock) noexcept { return cpuClock & ~3; }
// The same, for only the ticks that find it outside the kernel.
inline clockid_t chargedUserClock(clockid_t cpuClock) noexcept {
  return chargedClock(cpuClock) | 1;
}
// The other bits are the thread's id.
inline pid_t threadOfClock(clockid_t cpuClock) noexcept { return ~(cpuClock >> 3); }

inline Nanos kernelTick() noexcept {
  timespec tick{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return Nanos(tick.tv_nsec);
}

inline timespec toTimespec(Nanos time) noexcept {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {.tv_sec = seconds.count(), .tv_nsec = (time - seconds).count()};
}

}  // namespace hotframe::agent
