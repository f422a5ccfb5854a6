// The functions that a sampled thread has already described to the collector, by content.
// It never allocates after construction.
#pragma once

#include <cstdint>

#include "agent/core/os/pages.h"
#include "agent/core/sampling/sample.h"

namespace hotframe::agent {

// 128 bits of a strong hash. Keeping the text to compare would double the cache misses.
struct FunctionDigest {
  std::uint64_t low;
  std::uint64_t high;

  static FunctionDigest of(const FunctionText& function) noexcept;
  bool operator==(const FunctionDigest&) const = default;
};

class FunctionTable {
 public:
  FunctionId find(FunctionDigest digest) const noexcept { return slotFor(digest).id; }
  // Ids count from 1. `textBytes` is what the collector has to keep for this function.
  FunctionId add(FunctionDigest digest, std::size_t textBytes) noexcept;

  // Until then, a whole stack of new functions still fits.
  bool needsClearing() const noexcept {
    return count_ > kSlots * 3 / 4 - wire::kMaxStackDepth || textBytes_ > kMaxTextBytes;
  }
  void clear() noexcept;

 private:
  static constexpr std::size_t kSlots = 8192;
  static constexpr std::size_t kMaxTextBytes = std::size_t{768} * 1024;

  struct Slot {
    FunctionDigest digest;
    FunctionId id;
  };
  Slot& slotFor(FunctionDigest digest) const noexcept;

  Pages<Slot, kSlots> slots_;
  std::size_t count_ = 0;
  std::size_t textBytes_ = 0;
};

}  // namespace hotframe::agent
