// The frames that a thread has right now, leaf first. A chain that is too long keeps both its ends.
#pragma once

#include <span>

#include "agent/core/pages.h"
#include "agent/php/frame_walk.h"

namespace hotframe::php {

class LiveChain {
 public:
  // With the deepest note on top, this still fits into a stack.
  static constexpr std::size_t kLeafFrames = 320;
  static constexpr std::size_t kRootFrames = 64;

  template <typename Source>
  std::span<agent::NotedFrame> walk(Source& source) noexcept {
    std::size_t count = 0;
    const WalkEnd end = walkFrames(source, [&](const agent::NotedFrame& frame) {
      (count < kKept ? frames_[count] : rootEnd()[(count - kKept) % kRootFrames]) = frame;
      return ++count < kMaxWalk;
    });
    return finish(count, end == WalkEnd::kRoot);
  }

 private:
  // Also what ends a chain that stale links have made into a circle.
  static constexpr std::size_t kMaxWalk = 100'000;
  static constexpr std::size_t kKept = kLeafFrames + 1 + kRootFrames;

  // Once the storage is full, this serves as a ring.
  std::span<agent::NotedFrame> rootEnd() const noexcept {
    return frames_.all().subspan<kLeafFrames + 1, kRootFrames>();
  }
  std::span<agent::NotedFrame> finish(std::size_t count, bool reachedRoot) noexcept;

  agent::Pages<agent::NotedFrame, kKept + 1> frames_;
};

}  // namespace hotframe::php
