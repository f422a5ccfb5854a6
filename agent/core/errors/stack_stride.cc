#include "agent/core/errors/stack_stride.h"

#include <algorithm>
#include <utility>

namespace hotframe::agent {

std::uint32_t StackStride::next(std::minstd_rand& random) noexcept {
  constexpr std::uint32_t kMostSeen = 1U << 28;
  if (skip()) {
    return 0;
  }
  const std::uint32_t weight = block_;
  seen_ = std::min(seen_ + weight, kMostSeen);
  startBlock(afterChosen_, random);
  return weight;
}

// By the clock alone. A block that ended early because of its draw would bring a bias.
void StackStride::age(Instant now, std::minstd_rand& random) noexcept {
  const std::int64_t period = now.time_since_epoch() / std::chrono::seconds(10);
  if (const std::int64_t passed = period - std::exchange(period_, period); passed > 0) {
    seen_ >>= std::min<std::int64_t>(passed, 31);
    startBlock(0, random);
  }
}

void StackStride::startBlock(std::uint32_t after, std::minstd_rand& random) noexcept {
  constexpr std::uint32_t kBlocksInThePast = 8;
  block_ = std::max(seen_ / kBlocksInThePast, 1U);
  const auto chosen = std::uniform_int_distribution<std::uint32_t>(1, block_)(random);
  untilChosen_ = after + chosen;
  afterChosen_ = block_ - chosen;
}

}  // namespace hotframe::agent
