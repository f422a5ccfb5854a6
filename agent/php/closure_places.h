// For closures and included files that may be gone by the time that their note is read: copies into
// their frames what it takes to name them.
#pragma once

#include <array>

#include "agent/php/user_code.h"

namespace hotframe::php {

class ClosurePlaces {
 public:
  // In a signal handler on the thread, no other closure can have taken a frame's closure's memory.
  explicit ClosurePlaces(bool threadStandsStill) : threadStandsStill_(threadStandsStill) {}

  // Leaves a frame as it is if its closure is already gone and was never seen before.
  void place(EngineMemory& memory, std::span<agent::NotedFrame> frames) noexcept;

 private:
  struct Place {
    OpcodeRange opcodes;
    std::uintptr_t runTimeCache = 0;
    std::uintptr_t file = 0;
    std::uint32_t line = 0;
    std::uint32_t numberOnLine = 0;

    bool operator==(const Place&) const = default;
  };

  std::optional<Place> read(EngineMemory& memory, const agent::NotedFrame& frame) noexcept;
  std::optional<Place> recall(const agent::NotedFrame& frame, bool leaf) const noexcept;

  const bool threadStandsStill_;
  // Many closures are freed within a microsecond of being called. These are in opcache, so their
  // opcodes and their file's name stay where they are.
  std::array<Place, 64> seen_{};
  std::size_t replaced_ = 0;
};

}  // namespace hotframe::php
