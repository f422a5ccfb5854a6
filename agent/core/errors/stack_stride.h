// Chooses which errors of one place get a whole stack. The first ones all do. After that the errors
// are taken in ever larger groups, and one is drawn from each group and counts for all of it, so
// the total has no bias.
#pragma once

#include <cstdint>
#include <random>

#include "agent/core/os/clock.h"

namespace hotframe::agent {

class StackStride {
 public:
  // Passes over the next error, unless that is the chosen one.
  bool skip() noexcept { return untilChosen_ > 1 && --untilChosen_ > 0; }
  // For the next error: the weight of its stack, or 0.
  std::uint32_t next(std::minstd_rand& random) noexcept;
  // A flood is forgotten by half every ten seconds.
  void age(Instant now, std::minstd_rand& random) noexcept;

 private:
  void startBlock(std::uint32_t after, std::minstd_rand& random) noexcept;

  std::uint32_t seen_ = 0;
  std::uint32_t block_ = 1;
  std::uint32_t untilChosen_ = 1;
  std::uint32_t afterChosen_ = 0;
  std::int64_t period_ = 0;
};

}  // namespace hotframe::agent
