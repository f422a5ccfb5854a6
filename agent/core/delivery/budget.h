// Holds the agent to its share of a core by doubling the interval, and halves it again when the
// cost has fallen far enough that it will not bounce straight back.
#pragma once

#include <optional>

#include "agent/core/os/clock.h"

namespace hotframe::agent {

class Budget {
 public:
  // `agentCpu` is all that the agent has used so far. Returns the interval to sample at.
  Nanos intervalFor(Nanos configured, std::optional<double> share, Instant now, Nanos agentCpu);

 private:
  Instant windowStart_{};
  Nanos cpuAtStart_{};
  std::int64_t factor_ = 1;
};

}  // namespace hotframe::agent
