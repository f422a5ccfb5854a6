#include "daemon/store/function_block.h"

#include <algorithm>
#include <map>

#include "daemon/store/columns.h"
#include "daemon/store/recursion.h"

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
    for (FunctionId previous{}; const auto& [function, self, total] : group.functions) {
      out.put(kFunctionStep, indexOf(function) - indexOf(std::exchange(previous, function)));
      out.put(kSelfTicks, self.count() / tick);
      out.put(kSelfRest, self.count() % tick);
      out.putSigned(kCalleeTicks, (total - self).count() / tick);
      out.putSigned(kCalleeRest, (total - self).count() % tick);
    }
  }
  return std::move(out).finish();
}

FunctionBlock decodeFunctionBlock(std::string_view blob, Second start, const Dictionary& names) {
  ColumnReader in(blob, kFunctionColumns);
  FunctionBlock block{in.get(kFunctionHead)};
  block.groups.resize(in.getCount(kFunctionHead));
  for (auto& group : block.groups) {
    group.time = start + std::chrono::seconds(in.getCount(kFunctionHead));
    const auto state = in.get(kFunctionHead);
    const auto size = in.get(kFunctionHead);
    requireSound(state < kStateNames.size() && size < names.functions.size(), "a group is unknown");
    group.state = static_cast<ThreadState>(state);
    group.functions.resize(size);
    for (std::uint64_t id = 0; auto& [function, self, total] : group.functions) {
      function = requiredId(id += in.get(kFunctionStep), names.functions);
      self = weightOf(in.get(kSelfTicks), block.tick, in.get(kSelfRest));
      total = weightOf(in.getSigned(kCalleeTicks), block.tick,
                       static_cast<std::uint64_t>(self.count()) + in.getSigned(kCalleeRest));
    }
  }
  return block;
}

std::vector<FunctionTime> FunctionSums::take() {
  std::sort(used_.begin(), used_.end());
  std::vector<FunctionTime> times;
  times.reserve(used_.size());
  for (const auto function : used_) {
    times.push_back(std::exchange(sums_[indexOf(function)], {}));
  }
  used_.clear();
  return times;
}

FunctionBlock sumFunctions(const std::vector<StackedSamples>& parts,
                           const std::vector<FunctionId>& namesakes, FunctionSums& sums) {
  std::vector<std::vector<bool>> outermost;
  std::map<std::pair<Second, ThreadState>, std::vector<std::pair<std::size_t, const Sample*>>> rows;
  for (const auto& part : parts) {
    for (const auto& sample : part.samples) {
      rows[{sample.time, sample.state}].emplace_back(outermost.size(), &sample);
    }
    outermost.push_back(outermostCalls(part.stacks, namesakes));
  }
  FunctionBlock block{usualTick(parts.front().samples)};
  for (const auto& [group, samples] : rows) {
    for (const auto& [part, sample] : samples) {
      const auto& stacks = parts[part].stacks;
      sums.add(stacks[sample->stack].function, sample->weight, {});
      for (auto at = sample->stack; at != StackId{}; at = stacks[at].caller) {
        if (outermost[part][indexOf(at)]) {
          sums.add(stacks[at].function, {}, sample->weight);
        }
      }
    }
    block.groups.push_back({group.first, group.second, sums.take()});
  }
  return block;
}

}  // namespace hotframe
