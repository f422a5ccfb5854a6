#include "daemon/profile/dictionary.h"

#include <algorithm>
#include <array>

namespace hotframe {

std::vector<StackId> Dictionary::path(StackId stack) const {
  std::vector<StackId> path;
  for (; stack != StackId{}; stack = stacks[stack].caller) {
    path.push_back(stack);
  }
  std::reverse(path.begin(), path.end());
  return path;
}

std::string_view nameOf(JitTier tier) {
  constexpr std::array kNames{"",      "interpreter", "baseline", "maglev",      "dfg",
                              "ftl",   "optimized",   "compiled", "precompiled", "function",
                              "trace", "builtin",     "regexp",   "stub"};
  static_assert(kNames.size() == static_cast<std::size_t>(JitTier::kStub) + 1);
  return kNames[static_cast<std::size_t>(tier)];
}

}  // namespace hotframe
