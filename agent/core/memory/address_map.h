// A bounded set of entries by address, which never allocates. One load tells of most addresses that
// they are not in it.
#pragma once

#include <cstdint>

#include "agent/core/os/pages.h"

namespace hotframe::agent {

// An `Entry` has an `address`, and a 16-bit `next` for the map's own use.
template <typename Entry, std::size_t Most, int SlotBits>
class AddressMap {
 public:
  static constexpr std::size_t kMost = Most;
  static constexpr std::size_t kSlots = std::size_t{1} << SlotBits;

  static std::size_t slotOf(std::uintptr_t address) noexcept {
    return static_cast<std::uint32_t>(address) * 0x9e3779b1U >> (32 - SlotBits);
  }
  // An address whose slot is 0 is not there.
  const std::uint16_t* slots() const noexcept { return slots_.all().data(); }

  // Erasing changes their order.
  std::span<Entry> all() const noexcept { return entries_.all().first(size_); }
  bool full() const noexcept { return size_ == Most; }

  Entry* find(std::uintptr_t address) const noexcept {
    const std::uint16_t number = size_ == 0 ? 0 : linkTo(address);
    return number == 0 ? nullptr : &entries_[number - 1];
  }

  // There must be room, and no entry of that address.
  void add(Entry entry) noexcept {
    std::uint16_t& slot = slots_[slotOf(entry.address)];
    entry.next = slot;
    entries_[size_] = entry;
    slot = ++size_;
  }

  void erase(Entry& entry) noexcept {
    const std::uint16_t number = linkTo(entry.address);
    linkTo(entry.address) = entry.next;
    if (number != size_) {
      linkTo(entries_[size_ - 1].address) = number;
      entry = entries_[size_ - 1];
    }
    --size_;
  }

  // `goes` may change all of an entry but its address.
  template <typename Goes>
  void eraseIf(const Goes& goes) noexcept {
    for (std::size_t index = size_; index-- > 0;) {
      if (goes(entries_[index])) {
        erase(entries_[index]);
      }
    }
  }

  void clear() noexcept {
    for (; size_ > 0; --size_) {
      slots_[slotOf(entries_[size_ - 1].address)] = 0;
    }
  }

 private:
  std::uint16_t& linkTo(std::uintptr_t address) const noexcept {
    std::uint16_t* link = &slots_[slotOf(address)];
    while (*link != 0 && entries_[*link - 1].address != address) {
      link = &entries_[*link - 1].next;
    }
    return *link;
  }

  Pages<Entry, Most> entries_;
  Pages<std::uint16_t, kSlots> slots_;  // numbers from 1
  std::uint16_t size_ = 0;
};

}  // namespace hotframe::agent
