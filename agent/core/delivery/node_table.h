// Numbers the nodes of a connection's tree of stacks, from 1.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "agent/core/os/pages.h"
#include "proto/framing.h"

namespace hotframe::agent {

class NodeTable {
 public:
  struct Node {
    std::uint16_t parent;
    std::uint16_t function;
    std::uint32_t line;

    bool operator==(const Node&) const = default;
  };

  std::size_t size() const noexcept { return size_; }

  // The node's number, and whether it is new. There must be fewer than wire::kMaxNodes.
  std::pair<std::uint16_t, bool> intern(Node node) noexcept {
    // The new frames of a stack were numbered one after another, so most nodes follow their parent.
    // The caches are cold by the time of each batch, and this way a stack touches few lines.
    if (node.parent < size_ && nodes_[node.parent] == node) {
      return {node.parent + 1, false};
    }
    if (node.parent == size_) {
      return {add(node), true};
    }
    const auto hash = std::bit_cast<std::uint64_t>(node) * std::uint64_t{0x9e3779b97f4a7c15};
    for (std::size_t index = hash >> (64 - kSlotBits);; ++index) {
      std::uint16_t& slot = others_[index % kSlots];
      if (slot == 0) {
        slot = add(node);
        return {slot, true};
      }
      if (nodes_[slot - 1] == node) {
        return {slot, false};
      }
    }
  }

  void clear() noexcept {
    if (std::exchange(size_, 0) > 0) {
      std::ranges::fill(others_.all(), 0);
    }
  }

 private:
  static constexpr int kSlotBits = 15;
  static constexpr std::size_t kSlots = std::size_t{1} << kSlotBits;
  static_assert(2 * wire::kMaxNodes <= kSlots && wire::kMaxFunctions <= 0xffff);

  std::uint16_t add(Node node) noexcept {
    nodes_[size_] = node;
    return ++size_;
  }

  Pages<Node, wire::kMaxNodes> nodes_;   // by number, less one
  Pages<std::uint16_t, kSlots> others_;  // the numbers of those that do not follow their parent
  std::uint16_t size_ = 0;
};

}  // namespace hotframe::agent
