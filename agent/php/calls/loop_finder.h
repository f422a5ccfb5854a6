// Finds the application's frame whose loop repeats a call. A loop shows itself by moving on between
// two calls: a foreach by its position, and any other by the variables in its head. If none does,
// the innermost that may have is taken.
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
  struct Iteration {
    std::uint32_t loop;  // a digest of its frame and its place
    std::uint32_t position;
  };
  struct Snapshot {
    std::uint64_t call = 0;
    std::size_t count = 0;
    std::array<Iteration, 24> iterations{};  // from the innermost
  };

  std::array<Snapshot, 16> snapshots_;
  std::size_t taken_ = 0;
};

}  // namespace hotframe::php
