// Stacks merged by function, without their lines, as a CutTree gives them. Stacks without weight
// are left out.
#pragma once

#include "daemon/profile/projections/totals.h"

namespace hotframe {

struct CallTree {
  // The name of the frame that stands for what is cut off.
  static constexpr const char* kSmallCalls = "[small calls]";

  struct Node {
    std::uint32_t parent = 0;
    std::uint32_t function = 0;
    Amount self{};
    Amount total{};
    // The parts of those for which this frame ran a JIT's code.
    Amount generatedSelf{};
    Amount generated{};

    bool isGenerated() const {
      return self > Amount{} ? generatedSelf > self / 2 : generated > total / 2;
    }
  };

  // As walkTree does, with siblings in the order of their numbers.
  void walk(auto enter, auto leave) const {
    const auto order = inOrder();
    walkTree(
        nodes.size(), [&](std::uint32_t node) { return nodes[node].parent; },
        [&](std::uint32_t node) { return enter(nodes[node]); },
        [&](std::uint32_t node) { leave(nodes[node]); },
        [&](std::uint32_t place) { return order[place]; });
  }

  // For each node, the weight of its callees that are not in the tree or have no more than that.
  std::vector<Amount> cutOff(Amount tooSmall = {}) const;
  // Nodes of this total or less are not among the `limit` heaviest. Zero if all are.
  Amount heaviestOver(std::size_t limit) const;
  // Multiplies all weights, so that they still add up.
  void scale(double factor);

  std::vector<Node> nodes{1};  // the root first, and each after its parent

 private:
  std::vector<std::uint32_t> inOrder() const;
};

}  // namespace hotframe
