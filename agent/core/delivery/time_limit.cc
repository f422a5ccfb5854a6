#include "agent/core/delivery/time_limit.h"

#include <sys/time.h>

#include <algorithm>
#include <utility>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

Nanos lengthOf(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

// Returns what was left. Zero stands for a stopped timer, and the kernel adds a tick to any other.
Nanos exchangeTimeLeft(Nanos left) {
  const timespec time = toTimespec(left == 0ns ? 0ns : std::max<Nanos>(left - kernelTick(), 1us));
  const itimerval wanted{.it_interval = {}, .it_value = {time.tv_sec, time.tv_nsec / 1000}};
  itimerval before{};
  setitimer(ITIMER_PROF, &wanted, &before);
  return lengthOf(before.it_value);
}

void extendTimeLeft(Nanos extra) {
  itimerval timer{};
  // One that repeats is another profiler's.
  if (getitimer(ITIMER_PROF, &timer) != 0 || !timerisset(&timer.it_value) ||
      timerisset(&timer.it_interval)) {
    return;
  }
  // The application can set or stop the timer between any two of these calls. Then what comes out
  // is not what was last seen or put there, and it has to go back in.
  constexpr Nanos kMostRunDown = 100ms;
  Nanos expected = lengthOf(timer.it_value);
  for (Nanos wanted = expected + extra;;) {
    const Nanos found = exchangeTimeLeft(wanted);
    if ((found == 0ns) == (expected == 0ns) && found <= expected + kernelTick() &&
        found >= expected - kMostRunDown) {
      return;
    }
    expected = std::exchange(wanted, found);
  }
}

}  // namespace

void TimeLimit::refund(Instant busySince, Nanos charged) noexcept {
  const bool sameRequest = std::exchange(request_, busySince) == busySince;
  owed_ = (sameRequest ? owed_ : 0ns) + charged - std::exchange(charged_, charged);
  if (sameRequest && busySince != Instant{} && owed_ >= kernelTick()) {
    extendTimeLeft(std::exchange(owed_, 0ns));
  }
}

}  // namespace hotframe::agent
