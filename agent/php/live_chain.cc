#include "agent/php/live_chain.h"

#include <algorithm>

namespace hotframe::php {

std::span<agent::NotedFrame> LiveChain::finish(std::size_t count, bool reachedRoot) noexcept {
  if (count > kKept) {
    const std::span ring = rootEnd();
    std::rotate(ring.begin(), ring.begin() + (count - kKept) % kRootFrames, ring.end());
    frames_[kLeafFrames] = kGap;
    count = reachedRoot ? kKept : kLeafFrames;
  }
  if (!reachedRoot) {
    frames_[count++] = kGap;
  }
  return frames_.all().first(count);
}

}  // namespace hotframe::php
