// Numbers the digests of things from 1, in the order in which they come. It never allocates after
// construction, and touches memory in proportion to what it holds.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "agent/core/os/pages.h"

namespace hotframe::agent {

// Keeping the things to compare would double the cache misses. With a strong hash, the chance that
// any two in a full index are taken for one is 1 in 10^10.
template <std::size_t kMost>
class DigestIndex {
  static_assert(kMost <= 0xffff);

 public:
  std::size_t size() const noexcept { return size_; }

  // 0 if it has no number.
  std::uint16_t find(std::uint64_t digest) const noexcept { return slotFor(digest); }

  // For one that has no number, while there are fewer than kMost.
  std::uint16_t add(std::uint64_t digest) noexcept {
    if (2 * size_ == slotsInUse_) {
      std::ranges::fill(slots_.all().first(slotsInUse_), 0);
      slotsInUse_ *= 2;
      for (std::size_t i = 0; i < size_; ++i) {
        slotFor(digests_[i]) = static_cast<std::uint16_t>(i + 1);
      }
    }
    digests_[size_] = digest;
    return slotFor(digest) = static_cast<std::uint16_t>(++size_);
  }

  void clear() noexcept {
    if (std::exchange(size_, 0) > 0) {
      std::ranges::fill(slots_.all().first(slotsInUse_), 0);
    }
  }

 private:
  std::uint16_t& slotFor(std::uint64_t digest) const noexcept {
    for (std::size_t index = digest;; ++index) {
      std::uint16_t& slot = slots_[index & (slotsInUse_ - 1)];
      if (slot == 0 || digests_[slot - 1] == digest) {
        return slot;
      }
    }
  }

  static constexpr std::size_t kSlots = std::bit_ceil(2 * kMost);
  Pages<std::uint16_t, kSlots> slots_;
  Pages<std::uint64_t, kMost> digests_;  // by number, less one
  std::size_t slotsInUse_ = std::min<std::size_t>(kSlots, 2048);
  std::size_t size_ = 0;
};

}  // namespace hotframe::agent
