#include "daemon/store/recursion.h"

#include <absl/container/flat_hash_map.h>

namespace hotframe {

std::vector<FunctionId> namesakesOf(const Table<FunctionId, Function>& functions) {
  absl::flat_hash_map<FunctionIdentity, FunctionId> first;
  first.reserve(functions.size());
  std::vector<FunctionId> namesakes(functions.size());
  for (std::uint32_t i = 1; i < functions.size(); ++i) {
    namesakes[i] =
        first.try_emplace(identityOf(functions[FunctionId{i}]), FunctionId{i}).first->second;
  }
  return namesakes;
}

std::vector<bool> outermostCalls(const Stacks& stacks, const std::vector<FunctionId>& namesakes) {
  const auto callerOf = [&](std::uint32_t i) { return indexOf(stacks[StackId{i}].caller); };
  std::vector<std::uint32_t> nextChild(stacks.size());
  std::vector<std::uint32_t> sibling(stacks.size());
  for (auto i = stacks.size() - 1; i > 0; --i) {
    sibling[i] = std::exchange(nextChild[callerOf(i)], i);
  }
  std::vector<std::uint32_t> open(namesakes.size());
  const auto openCalls = [&](std::uint32_t i) -> std::uint32_t& {
    return open[indexOf(namesakes[indexOf(stacks[StackId{i}].function)])];
  };
  std::vector<bool> outermost(stacks.size());
  for (std::uint32_t at = 0; at != 0 || nextChild[0] != 0;) {
    if (const auto child = nextChild[at]; child != 0) {
      nextChild[at] = sibling[child];
      at = child;
      outermost[at] = openCalls(at)++ == 0;
    } else {
      --openCalls(at);
      at = callerOf(at);
    }
  }
  return outermost;
}

}  // namespace hotframe
