// Total times over a tree of calls, in which recursion counts once. A tree's nodes are numbered,
// and node 0 is the root. Each function here takes time in proportion to the tree's size.
#pragma once

#include <functional>

#include "daemon/profile/profile.h"

namespace hotframe {

// Calls `enter` for each node but the root before its children, and `leave` after them. If `enter`
// gives false, that node's children are skipped and `leave` is not called for it. Siblings come in
// the order of `nodeAt(1)` to `nodeAt(size - 1)`.
template <typename Order = std::identity>
void walkTree(std::size_t size, auto parentOf, auto enter, auto leave, Order nodeAt = {}) {
  std::vector<std::uint32_t> nextChild(size);
  std::vector<std::uint32_t> sibling(size);
  for (auto place = static_cast<std::uint32_t>(size - 1); place > 0; --place) {
    const std::uint32_t node = nodeAt(place);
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

// The rule for recursion: a frame adds to the total of its row only if no frame above it is in that
// row. A row is whatever the totals are by, such as a function or a line.
class OpenRows {
 public:
  void resize(std::size_t rows) { open_.resize(rows); }
  // Both tell whether the frame adds to the total.
  bool enter(std::uint32_t row) { return open_[row]++ == 0; }
  bool leave(std::uint32_t row) { return --open_[row] == 0; }

 private:
  std::vector<std::uint32_t> open_;
};

// For each stack, whether its leaf adds to the total of its row, which is less than `rows`.
std::vector<bool> outermostFrames(const Stacks& stacks, std::size_t rows, auto rowOf) {
  std::vector<bool> outermost(stacks.size());
  OpenRows open;
  open.resize(rows);
  walkTree(
      stacks.size(), [&](std::uint32_t i) { return indexOf(stacks[StackId{i}].caller); },
      [&](std::uint32_t i) {
        outermost[i] = open.enter(rowOf(i));
        return true;
      },
      [&](std::uint32_t i) { open.leave(rowOf(i)); });
  return outermost;
}

// For each function, the first one with its identity.
std::vector<FunctionId> namesakesOf(const Table<FunctionId, Function>& functions);

// For each stack, whether its leaf's function is not also among its callers.
std::vector<bool> outermostCalls(const Stacks& stacks, const std::vector<FunctionId>& namesakes);

// By stack id: the weight of that stack and of all that stand on it.
std::vector<Amount> inclusiveWeights(const Profile& profile);

}  // namespace hotframe
