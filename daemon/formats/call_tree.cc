#include "daemon/formats/call_tree.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

namespace hotframe {

CallTree::CallTree(const Profile& profile, const std::vector<std::uint32_t>& functionOf,
                   const std::vector<bool>& isRoot) {
  const auto& stacks = profile.dictionary.stacks;
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> known;
  std::vector<std::uint32_t> nodeOf(stacks.size());
  for (std::uint32_t i = 1; i < stacks.size(); ++i) {
    const auto& frame = stacks[StackId{i}];
    const Node node{nodeOf[indexOf(frame.caller)], functionOf[indexOf(frame.function)]};
    if (node.parent == 0 && !isRoot.empty() && !isRoot[indexOf(frame.function)]) {
      continue;
    }
    const auto [at, isNew] =
        known.try_emplace({node.parent, node.function}, static_cast<std::uint32_t>(nodes.size()));
    nodeOf[i] = at->second;
    if (isNew) {
      nodes.push_back(node);
    }
  }

  std::vector<Duration> totals(stacks.size());
  for (const auto& sample : profile.records.samples) {
    addTo(totals[indexOf(sample.stack)], sample.weight);
    addTo(nodes[nodeOf[indexOf(sample.stack)]].self, sample.weight);
  }
  for (auto i = stacks.size() - 1; i > 0; --i) {
    const auto& frame = stacks[StackId{i}];
    addTo(totals[indexOf(frame.caller)], totals[i]);
    addTo(nodes[nodeOf[i]].total, totals[i]);
    addTo(nodes[nodeOf[i]].generated, frame.tier != JitTier::kUnknown ? totals[i] : Duration{});
  }
  nodes[0].total = totals[0];
}

std::vector<std::uint32_t> CallTree::inOrder() const {
  std::vector<std::uint32_t> order(nodes.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return nodes[a].function < nodes[b].function;
  });
  return order;
}

}  // namespace hotframe
