// Chooses which of a place's errors get a whole stack: all of the first, and ever fewer while they
// keep coming. One is drawn from each block and weighs as much as the block, which has no bias.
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
