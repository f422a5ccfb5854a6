// Made-up samples of a large application: 50,000 methods in 100 layers, of which each calls one of
// three in the next. Nearly every sample has a stack of its own.
#pragma once

#include <random>

#include "daemon/profile/profile.h"

namespace hotframe {

class LargeLoad {
 public:
  LargeLoad();

  // Four seconds of 64 busy workers at 10 ms, on 20 routes.
  Profile segment(Second start);

 private:
  std::mt19937_64 random_{1};
  Dictionary names_;
  std::vector<std::array<std::uint32_t, 3>> callees_;  // by function
};

}  // namespace hotframe
