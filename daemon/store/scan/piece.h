// A block of stacks, or whatever else a store reads in one go.
#pragma once

#include "daemon/store/source.h"

namespace hotframe {

struct Piece {
  // As coarse as the totals are that a question with the same range and step gets.
  Period period;
  // None if it may have several.
  std::optional<std::string> service;
  Work work{};
  // What its weights are multiplied by. With zero it is not read.
  double factor = 1;
  // Of the samples that match, as they are stored. Reading its stacks or functions fills this in.
  Amount weight;
};

// The rates were measured on the machine of docs/internals/performance.md.
inline Work workOfBytes(std::uint64_t bytes, double secondsForEach) {
  return Work(2e-4 + secondsForEach * static_cast<double>(bytes));
}
inline Work workOfDigest(std::uint64_t bytes) { return workOfBytes(bytes, 4e-8); }

}  // namespace hotframe
