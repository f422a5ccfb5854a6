// Puts one process's time of day ahead by the dial's seconds.
#include <sys/syscall.h>

#include <ctime>

#include "dial.h"

namespace {

int readClock(clockid_t clock, timespec* now) {
  const auto result = static_cast<int>(::syscall(SYS_clock_gettime, clock, now));
  now->tv_sec += clock == CLOCK_REALTIME && kDial != nullptr ? *kDial : 0;
  return result;
}

}  // namespace

extern "C" time_t time(time_t* copy) noexcept {
  timespec now{};
  readClock(CLOCK_REALTIME, &now);
  return copy != nullptr ? *copy = now.tv_sec : now.tv_sec;
}

// ClickHouse's now() comes from time(). It computes waits from this one, for the kernel's clock.
#ifndef TIME_ONLY
extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  return readClock(clock, now);
}
#endif
