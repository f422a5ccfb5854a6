// Draws a share of a series: one of each so many, at a random place among them. Each has the same
// chance as with a coin, but the number that are drawn is not left to luck.
#pragma once

#include "agent/core/os/chance.h"

namespace hotframe::agent {

class EvenDraws {
 public:
  explicit EvenDraws(std::uint64_t seed) noexcept : chance_(seed) {}

  bool drawsNext(double share) noexcept {
    left_ -= share;
    if (left_ >= 0) {
      return false;
    }
    const double place = chance_.fraction();
    left_ += 1 - place_ + place;
    place_ = place;
    return true;
  }

  bool drawsWithin(int count, double share) const noexcept { return left_ < count * share; }

 private:
  Chance chance_;
  double place_ = chance_.fraction();
  double left_ = place_;
};

}  // namespace hotframe::agent
