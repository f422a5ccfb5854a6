#include "daemon/profile/projections/call_tree.h"

#include <algorithm>
#include <numeric>

namespace hotframe {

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

void CallTree::scale(double factor) {
  const auto rest = cutOff();
  for (std::size_t i = 0; auto& node : nodes) {
    node.total = node.self = scaled(node.self, factor);
    addTo(node.total, scaled(rest[i++], factor));
    node.generatedSelf = scaled(node.generatedSelf, factor);
    node.generated = scaled(node.generated, factor);
  }
  for (auto i = nodes.size() - 1; i > 0; --i) {
    addTo(nodes[nodes[i].parent].total, nodes[i].total);
  }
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
