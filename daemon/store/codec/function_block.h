// Self and total time by function, thread state and time: all that `top` needs of the stacks.
#pragma once

#include "daemon/profile/projections/code_row.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/codec/stack_sum.h"

namespace hotframe {

struct FunctionBlock {
  struct Group {
    Second time;
    ThreadState state{};
    std::vector<CodeRow> functions;  // in the order of their ids
  };

  // What most times are a multiple of.
  std::uint64_t tick = 0;
  std::vector<Group> groups;
};

// No group is before `start`.
std::string encodeFunctionBlock(const FunctionBlock& block, Second start);
// Throws DamagedError.
FunctionBlock decodeFunctionBlock(std::string_view blob, Second start, NameCounts names);

// Adds up times in a table of all functions, and hands out those that have any.
class FunctionSums {
 public:
  explicit FunctionSums(std::size_t functions) : sums_(functions), isUsed_(functions) {}

  void add(FunctionId function, Amount self, Amount total) {
    auto& sum = sums_[indexOf(function)];
    if (!isUsed_[indexOf(function)]) {
      isUsed_[indexOf(function)] = true;
      used_.push_back(function);
    }
    addTo(sum.self, self);
    addTo(sum.total, total);
  }
  // In order. Leaves it empty.
  std::vector<CodeRow> take();

 private:
  struct Sum {
    Amount self;
    Amount total;
  };

  std::vector<Sum> sums_;
  std::vector<bool> isUsed_;
  std::vector<FunctionId> used_;
};

// Of at least one part. `sums` is empty before and after.
FunctionBlock sumFunctions(const std::vector<StackedSamples>& parts,
                           const std::vector<FunctionId>& namesakes, FunctionSums& sums);

}  // namespace hotframe
