// Notes a PHP thread's frames while it runs, or from a signal handler on it. Each has one user.
#pragma once

#include "agent/php/live_chain.h"
#include "agent/php/stack_copy.h"

namespace hotframe::php {

class NoteTaker {
 public:
  // Where its notes are taken.
  enum class Place { kOnTheThread, kElsewhere };

  // On the PHP thread.
  NoteTaker(Place place, const StackLocation& stack, EngineMemory::Range opcache);

  agent::NotedStack noteTop(std::span<agent::NotedFrame> storage) noexcept;
  // For a note that is read so late that the live stack says nothing about it.
  agent::NotedStack noteWholeStack() noexcept;

 private:
  template <typename Walk>
  bool walkUntilWhole(const Walk& walk) noexcept;

  const Place place_;
  EngineMemory memory_;
  FramesInPlace inPlace_;
  StackCopy copy_;
  LiveChain wholeStack_;
};

}  // namespace hotframe::php
