#include "agent/core/delivery/budget.h"

#include <algorithm>
#include <utility>

namespace hotframe::agent {

using namespace std::chrono_literals;

Nanos Budget::intervalFor(Nanos configured, std::optional<double> share, Instant now,
                          Nanos agentCpu) {
  constexpr Nanos kWindow = 1s;
  // Beyond this, ticks are no longer what the agent's time goes to.
  constexpr Nanos kLongest = 1s;

  if (!share || windowStart_ == Instant{}) {
    factor_ = 1;
    windowStart_ = now;
    cpuAtStart_ = agentCpu;
  } else if (now - windowStart_ >= kWindow) {
    const std::chrono::duration<double> cpu = agentCpu - std::exchange(cpuAtStart_, agentCpu);
    double used = cpu / (now - std::exchange(windowStart_, now));
    if (used < *share / 3 && factor_ > 1) {
      factor_ /= 2;
    }
    for (; used > *share && configured * factor_ < kLongest; used /= 2) {
      factor_ *= 2;
    }
  }
  return std::max(configured, std::min(configured * factor_, kLongest));
}

}  // namespace hotframe::agent
