// Finds the application's frame whose loop repeats a call. A loop shows itself by moving on between
// two calls: a foreach by its position, and any other by the variables that it assigns or the
// objects in its head. If none does, and more than one may have, none is named.
#pragma once

#include <optional>

#include "agent/php/calls/own_code.h"

namespace hotframe::php {

struct CodePlace {
  const zend_execute_data* frame;
  const zend_op* position;
};

class LoopFinder {
 public:
  // Both take the call's innermost own frame, and the same key for the same call.
  void remember(std::uint64_t call, const zend_execute_data& caller, OwnCode& own) noexcept;
  std::optional<CodePlace> find(std::uint64_t call, const zend_execute_data& caller,
                                OwnCode& own) noexcept;

 private:
  class Suspects;

  // Of a foreach, a variable or a loop's head.
  struct Reading {
    std::uint32_t key;  // a digest of its frame and its place
    std::uint32_t value;
  };
  struct Snapshot {
    std::uint64_t call = 0;
    std::size_t count = 0;
    std::array<Reading, 127> readings;

    // None if it has no such reading.
    std::optional<bool> differsFrom(Reading now) const noexcept;
  };

  std::array<Snapshot, 16> snapshots_;
  std::size_t taken_ = 0;
};

}  // namespace hotframe::php
