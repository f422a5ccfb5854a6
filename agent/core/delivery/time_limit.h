// Keeps the agent's CPU time from counting against the application's time limit.
//
// That limit is ITIMER_PROF, which runs on the CPU time of all threads together. A program that
// only waits would never reach it by itself, but would beside a ticker. So the collector puts the
// timer back by what the agent has used.
#pragma once

#include "agent/core/os/clock.h"

namespace hotframe::agent {

class TimeLimit {
 public:
  // `charged` is the agent's total, by chargedClock. `busySince` tells one request from the next,
  // and is zero between them.
  void refund(Instant busySince, Nanos charged) noexcept;

 private:
  Instant request_{};
  Nanos charged_{};
  Nanos owed_{};
};

}  // namespace hotframe::agent
