// Stacks merged by function, without their lines, and a way to walk a tree without recursion.
#pragma once

#include "daemon/formats/excerpt.h"

namespace hotframe {

// Calls `enter` for each node before its children, and `leave` after them. Node 0 is the root and
// is not visited. Siblings come in the order of `nodes`. If `enter` gives false, that node's
// children are skipped and `leave` is not called for it.
void walkTree(const std::vector<std::uint32_t>& nodes, auto parentOf, auto enter, auto leave) {
  std::vector<std::uint32_t> nextChild(nodes.size() + 1);
  std::vector<std::uint32_t> sibling(nodes.size() + 1);
  for (auto left = nodes.size(); left > 0; --left) {
    const auto node = nodes[left - 1];
    sibling[node] = std::exchange(nextChild[parentOf(node)], node);
  }
  for (std::uint32_t at = 0; at != 0 || nextChild[0] != 0;) {
    if (const auto child = nextChild[at]; child != 0) {
      nextChild[at] = sibling[child];
      at = enter(child) ? child : at;
    } else {
      leave(at);
      at = parentOf(at);
    }
  }
}

struct CallTree {
  struct Node {
    std::uint32_t parent = 0;
    std::uint32_t function = 0;
    Duration self{};
    Duration total{};
    Duration generated{};  // the part of the total for which this frame ran a JIT's code
  };

  // `functionOf` gives a number for each FunctionId, and frames with the same number merge. With
  // `isRoot`, by FunctionId, it has only the calls of those functions and all that is inside them.
  // The rest is then the root's self time.
  CallTree(const Profile& profile, const std::vector<std::uint32_t>& functionOf,
           const std::vector<bool>& isRoot = {});

  // As walkTree does, with siblings in the order of their numbers.
  void walk(auto enter, auto leave) const {
    walkTree(
        inOrder(), [&](std::uint32_t node) { return nodes[node].parent; },
        [&](std::uint32_t node) { return enter(nodes[node]); },
        [&](std::uint32_t node) { leave(nodes[node]); });
  }

  std::vector<Node> nodes{1};  // the root first

 private:
  std::vector<std::uint32_t> inOrder() const;
};

}  // namespace hotframe
