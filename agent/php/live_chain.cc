#include "agent/php/live_chain.h"

#include <algorithm>

namespace hotframe::php {

std::span<agent::NotedFrame> LiveChain::walk(EngineMemory& memory, const StackLocation& stack,
                                             std::uintptr_t top) noexcept {
  constexpr std::size_t kKept = kLeafFrames + 1 + kRootFrames;
  // Once the storage is full, its root end serves as a ring.
  const std::span rootEnd = frames_.all().subspan<kLeafFrames + 1, kRootFrames>();
  std::size_t count = 0;
  const bool reachedRoot =
      WalkEnd::kRoot == walkFrames(memory, stack, top, [&](const agent::NotedFrame& frame) {
        (count < kKept ? frames_[count] : rootEnd[(count - kKept) % kRootFrames]) = frame;
        return ++count < kMaxWalk;
      });

  if (count > kKept) {
    std::rotate(rootEnd.begin(), rootEnd.begin() + (count - kKept) % kRootFrames, rootEnd.end());
    frames_[kLeafFrames] = kGap;
    count = reachedRoot ? kKept : kLeafFrames;
  }
  if (!reachedRoot) {
    frames_[count++] = kGap;
  }
  return frames_.all().first(count);
}

}  // namespace hotframe::php
