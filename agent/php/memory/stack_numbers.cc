#include "agent/php/memory/stack_numbers.h"

#include <utility>

namespace hotframe::php {
namespace {

using Number = agent::LoopPace::Number;

// A place is the path to a number: a slot of the stack, and then a digit for each step into a
// value. The digit 0 is the value's extent, and the others are its members.
constexpr std::uint32_t kMostSlots = 4096;
constexpr int kDigitBits = 5;
constexpr int kMostSteps = 3;

class NumberScan {
 public:
  NumberScan(StaleValues& values, std::span<Number> room) : values_(values), room_(room) {}

  std::span<const Number> numbers() const { return room_.first(count_); }
  bool isSpent() const { return count_ == room_.size() || visitsLeft_ == 0; }

  void put(std::uint32_t place, std::uint64_t value) {
    if (count_ < room_.size()) {
      room_[count_++] = {place, static_cast<std::uint32_t>(value)};
    }
  }

  // Puts the numbers that are just so many steps away.
  template <int Steps>
  void visit(const zval& slot, std::uint32_t place) {
    const zval& value = values_.behindReference(slot);
    if constexpr (Steps == 0) {
      // A larger one may be the time, whose pace watching does not change.
      if (Z_TYPE_INFO(value) == IS_LONG && std::in_range<std::uint32_t>(Z_LVAL(value))) {
        put(place, Z_LVAL(value));
      }
    } else {
      place <<= kDigitBits;
      if (const auto extent = Steps == 1 ? values_.extentOf(value) : std::nullopt) {
        put(place, *extent);
      }
      const auto [slots, stride] = values_.membersOf(value, (1 << kDigitBits) - 1);
      for (std::size_t index = 0; index < slots.size() && !isSpent(); index += stride) {
        --visitsLeft_;
        visit<Steps - 1>(slots[index], ++place);
      }
    }
  }

  // From the innermost frame on, since the outer ones lead to all of an application's services.
  template <int Steps>
  void visitFrom(std::span<const zval> stack, std::uint32_t lastPlace) {
    for (std::size_t slot = stack.size(); slot-- > 0 && !isSpent();) {
      const auto place = static_cast<std::uint32_t>(2 * kMostSlots - 1 - slot);
      if (place << Steps * kDigitBits > lastPlace) {
        return;
      }
      visit<Steps>(stack[slot], place);
    }
    if constexpr (Steps < kMostSteps) {
      visitFrom<Steps + 1>(stack, lastPlace);
    }
  }

 private:
  StaleValues& values_;
  std::span<Number> room_;
  std::size_t count_ = 0;
  int visitsLeft_ = 4096;
};

}  // namespace

std::span<const Number> readStackNumbers(StaleValues values, std::span<Number> room,
                                         std::uint32_t lastPlace) noexcept {
  NumberScan scan(values, room);
  const std::span<const zval> stack = values.stack(kMostSlots);
  for (std::uint32_t place = 0; const zval& slot : stack) {
    if (Z_TYPE(slot) == IS_ARRAY) {
      scan.put(place++, Z_FE_POS(slot));
    } else {
      scan.visit<0>(slot, place++);
    }
  }
  scan.put(kMostSlots, zend_memory_usage(false));
  scan.visitFrom<1>(stack, lastPlace);
  return scan.numbers();
}

}  // namespace hotframe::php
