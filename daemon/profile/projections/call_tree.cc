#include "daemon/profile/projections/call_tree.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

namespace hotframe {

CallTree::CallTree(const Profile& profile, const std::vector<std::uint32_t>& functionOf) {
  const auto& stacks = profile.dictionary.stacks;
  const auto totals = inclusiveWeights(profile);
  const auto ifGenerated = [&](StackId stack, Amount weight) {
    return stacks[stack].tier != JitTier::kUnknown ? weight : Amount{};
  };
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> known;
  std::vector<std::uint32_t> nodeOf(stacks.size());
  // Most nodes have one child or none, and the eldest is found without hashing.
  std::vector<std::uint32_t> eldestOf(stacks.size());
  nodes.reserve(stacks.size());
  for (std::uint32_t i = 1; i < stacks.size(); ++i) {
    const auto& frame = stacks[StackId{i}];
    const auto parent = nodeOf[indexOf(frame.caller)];
    if (totals[i] == Amount{}) {
      continue;
    }
    const auto function = functionOf[indexOf(frame.function)];
    const auto next = static_cast<std::uint32_t>(nodes.size());
    auto& eldest = eldestOf[parent];
    eldest = eldest == 0 ? next : eldest;
    nodeOf[i] = eldest == next || nodes[eldest].function == function
                    ? eldest
                    : known.try_emplace({parent, function}, next).first->second;
    if (nodeOf[i] == next) {
      nodes.push_back({parent, function});
    }
    addTo(nodes[nodeOf[i]].total, totals[i]);
    addTo(nodes[nodeOf[i]].generated, ifGenerated(StackId{i}, totals[i]));
  }
  for (const auto& sample : profile.records.samples) {
    auto& node = nodes[nodeOf[indexOf(sample.stack)]];
    addTo(node.self, sample.weight);
    addTo(node.generatedSelf, ifGenerated(sample.stack, sample.weight));
  }
  nodes[0].total = totals[0];
}

std::vector<Amount> CallTree::cutOff(Amount tooSmall) const {
  std::vector<Amount> rest;
  rest.reserve(nodes.size());
  for (const auto& node : nodes) {
    if (!rest.empty() && node.total > tooSmall) {
      rest[node.parent] = rest[node.parent] - std::min(node.total, rest[node.parent]);
    }
    rest.push_back(node.total - std::min(node.self, node.total));
  }
  return rest;
}

Amount CallTree::heaviestOver(std::size_t limit) const {
  if (nodes.size() <= limit) {
    return {};
  }
  std::vector<Amount> totals;
  totals.reserve(nodes.size());
  for (const auto& node : nodes) {
    totals.push_back(node.total);
  }
  std::nth_element(totals.begin(), totals.begin() + limit, totals.end(), std::greater());
  return totals[limit];
}

std::vector<std::uint32_t> CallTree::inOrder() const {
  std::vector<std::uint32_t> order(nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin() + 1, order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return nodes[a].function < nodes[b].function;
  });
  return order;
}

}  // namespace hotframe
