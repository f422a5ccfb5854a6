// The mapping in which opcache keeps code for all workers. It exports neither that nor its
// counters.
#pragma once

#include <cstdint>
#include <span>

namespace hotframe::php {

struct OpcacheMemory {
  // Empty if it is not found. Its functions are then read through the kernel like any others.
  std::uintptr_t start = 0;
  std::size_t size = 0;
  // One for each cause of a restart, which is when its addresses get new meanings. Empty if
  // unknown.
  std::span<const std::uintptr_t> restartCounters{};
  // What the JIT compiles to, which comes just behind.
  std::uintptr_t jitCode = 0;
  std::size_t jitSize = 0;

  static OpcacheMemory find();
  std::uintptr_t restarts() const noexcept;
  bool keepsUntilRestart(std::uintptr_t address) const noexcept {
    return !restartCounters.empty() && address - start < size;
  }
};

}  // namespace hotframe::php
