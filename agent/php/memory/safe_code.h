// The machine code in which a thread is sure to be outside PHP's allocator, and outside the agent.
// Only there may a signal give the heap handlers: an allocation that was under way would no longer
// gather free pages at the limit.
#pragma once

#include <array>
#include <cstdint>

#include "agent/php/engine_memory.h"
#include "agent/php/opcache_memory.h"

namespace hotframe::php {

class SafeCode {
 public:
  explicit SafeCode(const OpcacheMemory& opcache) noexcept;

  bool has(std::uintptr_t address) const noexcept;

 private:
  using Range = EngineMemory::Range;

  static Range interpreterLoop() noexcept;
  static Range jitHelpers() noexcept;

  std::array<Range, 3> ranges_;
};

}  // namespace hotframe::php
