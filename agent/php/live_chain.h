// The frames that a thread has right now, leaf first. A chain that is too long keeps both its ends.
#pragma once

#include <span>

#include "agent/core/os/pages.h"
#include "agent/php/frame_walk.h"

namespace hotframe::php {

class LiveChain {
 public:
  // With the deepest note on top, this still fits into a stack.
  static constexpr std::size_t kLeafFrames = 320;
  static constexpr std::size_t kRootFrames = 64;

  std::span<agent::NotedFrame> walk(EngineMemory& memory, const StackLocation& stack,
                                    std::uintptr_t top) noexcept;

 private:
  // Also what ends a chain that stale links have made into a circle.
  static constexpr std::size_t kMaxWalk = 100'000;

  agent::Pages<agent::NotedFrame, kLeafFrames + 1 + kRootFrames + 1> frames_;
};

}  // namespace hotframe::php
