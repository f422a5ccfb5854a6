#include "daemon/store/codec/function_block.h"

#include <algorithm>
#include <map>

#include "daemon/profile/projections/totals.h"
#include "daemon/store/codec/columns.h"

namespace hotframe {
namespace {

// The order is stored.
enum FunctionColumn {
  kFunctionHead,  // the tick, the number of groups, and each group's second, state and size
  kFunctionStep,
  kSelfTicks,
  kSelfRest,
  kCalleeTicks,  // the total less the self time. It is signed, since recursion counts once.
  kCalleeRest,
  kFunctionColumns
};

// Adds samples' times to their functions, visiting each frame once however many samples are on it.
class TreeSums {
 public:
  TreeSums(const Stacks& stacks, const std::vector<FunctionId>& namesakes)
      : stacks_(stacks), outermost_(outermostCalls(stacks, namesakes)), places_(stacks.size()) {}

  void add(const std::vector<const Sample*>& samples, FunctionSums& sums) {
    // Each visit comes after its caller's, and the first stands for what is above the roots.
    std::vector<Visit> visits(1);
    std::vector<StackId> path;
    for (const auto* sample : samples) {
      auto at = sample->stack;
      for (; at != StackId{} && places_[indexOf(at)] == 0; at = stacks_[at].caller) {
        path.push_back(at);
      }
      auto place = places_[indexOf(at)];
      for (; !path.empty(); path.pop_back()) {
        visits.push_back({path.back(), place});
        place = places_[indexOf(path.back())] = static_cast<std::uint32_t>(visits.size() - 1);
      }
      addTo(visits[place].self, sample->weight);
    }
    for (; visits.size() > 1; visits.pop_back()) {
      auto& [stack, caller, self, total] = visits.back();
      addTo(total, self);
      addTo(visits[caller].total, total);
      if (const bool counts = outermost_[indexOf(stack)]; counts || self != Amount{}) {
        sums.add(stacks_[stack].function, self, counts ? total : Amount{});
      }
      places_[indexOf(stack)] = 0;
    }
  }

 private:
  struct Visit {
    StackId stack{};
    std::uint32_t caller = 0;
    Amount self{};
    Amount total{};
  };

  const Stacks& stacks_;
  std::vector<bool> outermost_;
  std::vector<std::uint32_t> places_;  // by stack, among the visits
};

}  // namespace

std::string encodeFunctionBlock(const FunctionBlock& block, Second start) {
  const auto tick = std::max<std::int64_t>(block.tick, 1);
  ColumnWriter out(kFunctionColumns);
  out.put(kFunctionHead, tick);
  out.put(kFunctionHead, block.groups.size());
  for (const auto& group : block.groups) {
    out.put(kFunctionHead, (group.time - start).count());
    out.put(kFunctionHead, indexOf(group.state));
    out.put(kFunctionHead, group.functions.size());
    for (FunctionId previous{}; const auto& row : group.functions) {
      out.put(kFunctionStep,
              indexOf(row.function) - indexOf(std::exchange(previous, row.function)));
      out.put(kSelfTicks, row.self.count() / tick);
      out.put(kSelfRest, row.self.count() % tick);
      const auto inCallees = row.total.count() - row.self.count();
      out.putSigned(kCalleeTicks, inCallees / tick);
      out.putSigned(kCalleeRest, inCallees % tick);
    }
  }
  return std::move(out).finish();
}

FunctionBlock decodeFunctionBlock(std::string_view blob, Second start, NameCounts names) {
  ColumnReader in(blob, kFunctionColumns);
  FunctionBlock block{in.get(kFunctionHead)};
  block.groups.resize(in.getDistinctCount(kFunctionHead));
  for (std::size_t rows = 0; auto& group : block.groups) {
    group.time = start + std::chrono::seconds(in.getCount(kFunctionHead));
    const auto state = in.get(kFunctionHead);
    const auto size = in.getDistinctCount(kFunctionHead, rows);
    rows += size;
    requireSound(state < kStateNames.size() && size < names.functions.size, "a group is unknown");
    group.state = static_cast<ThreadState>(state);
    group.functions.resize(size);
    for (std::uint64_t id = 0; auto& row : group.functions) {
      row.function = requiredId(id += in.get(kFunctionStep), names.functions);
      row.self = weightOf(in.get(kSelfTicks), block.tick, in.get(kSelfRest));
      row.total =
          weightOf(in.getSigned(kCalleeTicks), block.tick,
                   static_cast<std::uint64_t>(row.self.count()) + in.getSigned(kCalleeRest));
    }
  }
  return block;
}

std::vector<CodeRow> FunctionSums::take() {
  if (used_.size() < sums_.size() / 16) {
    std::sort(used_.begin(), used_.end());
  } else {
    used_.clear();
    for (std::uint32_t i = 0; i < isUsed_.size(); ++i) {
      if (isUsed_[i]) {
        used_.push_back(FunctionId{i});
      }
    }
  }
  std::vector<CodeRow> times;
  times.reserve(used_.size());
  for (const auto function : used_) {
    const auto [self, total] = std::exchange(sums_[indexOf(function)], {});
    times.push_back({.function = function, .self = self, .total = total});
    isUsed_[indexOf(function)] = false;
  }
  used_.clear();
  return times;
}

FunctionBlock sumFunctions(const std::vector<StackedSamples>& parts,
                           const std::vector<FunctionId>& namesakes, FunctionSums& sums) {
  using Rows = std::vector<const Sample*>;
  std::vector<TreeSums> trees;
  std::map<std::pair<Second, ThreadState>, std::map<std::size_t, Rows>> groups;
  for (const auto& part : parts) {
    std::map<std::pair<Second, ThreadState>, Rows> own;
    for (const auto& sample : part.samples) {
      own[{sample.time, sample.state}].push_back(&sample);
    }
    for (auto& [group, rows] : own) {
      groups[group][trees.size()] = std::move(rows);
    }
    trees.emplace_back(part.stacks, namesakes);
  }
  FunctionBlock block{usualTick(parts.front().samples)};
  for (const auto& [group, rowsByPart] : groups) {
    for (const auto& [part, rows] : rowsByPart) {
      trees[part].add(rows, sums);
    }
    block.groups.push_back({group.first, group.second, sums.take()});
  }
  return block;
}

}  // namespace hotframe
