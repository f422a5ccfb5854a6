// Notes a PHP thread's frames while it runs, or from a signal handler on it. Each has one user.
//
// A note from another thread can be torn. Reading the frames twice would hide most of that, but
// would be biased against short calls.
#pragma once

#include "agent/php/closure_places.h"
#include "agent/php/live_chain.h"

namespace hotframe::php {

class NoteTaker {
 public:
  // On the PHP thread.
  NoteTaker(const StackLocation& stack, const EngineMemory& memory, bool inSignalHandler = false)
      : stack_(stack), memory_(memory), closures_(inSignalHandler) {}

  // `context` is the signal's, which tells where in its function the leaf is.
  agent::NotedStack noteTop(std::span<agent::NotedFrame> storage,
                            const void* context = nullptr) noexcept;
  // For a note that is read so late that the live stack says nothing about it.
  agent::NotedStack noteWholeStack(const void* context = nullptr) noexcept;
  // PHP looks at the interrupt flag as soon as such a function returns.
  bool endsInBuiltIn(agent::NotedStack note) noexcept;

 private:
  // The address of the top frame.
  std::uintptr_t catchTop(bool threadStandsStill) noexcept;
  bool leafIsUnlinked() noexcept;
  void place(std::span<agent::NotedFrame> frames, std::size_t onTop, const void* context) noexcept;
  // `position` is the interpreter's register, or 0.
  void placeLeaf(agent::NotedFrame& leaf, std::uintptr_t position) noexcept;

  const StackLocation stack_;
  EngineMemory memory_;
  LiveChain wholeStack_;
  ClosurePlaces closures_;
};

}  // namespace hotframe::php
