#include "agent/core/memory/site_tree.h"

#include <bit>
#include <utility>

namespace hotframe::agent {

std::uint16_t& SiteTree::slotOf(Node node) const noexcept {
  const std::uint64_t hash = std::bit_cast<std::uint64_t>(node) * 0x9e3779b97f4a7c15;
  for (std::size_t index = hash >> (64 - kSlotBits);; ++index) {
    std::uint16_t& slot = slots_[index % slots_.all().size()];
    if (slot == 0 || nodes_[slot] == node) {
      return slot;
    }
  }
}

std::uint16_t SiteTree::add(Node node) noexcept {
  std::uint16_t& slot = slotOf(node);
  if (slot == 0) {
    slot = ++size_;
    nodes_[slot] = node;
  }
  return slot;
}

Site SiteTree::intern(std::span<const Frame> frames, std::uint32_t route) noexcept {
  std::uint16_t number = add({0, FunctionId::kNone, route});
  for (std::size_t depth = frames.size(); depth-- > 0;) {
    const Node node{number, frames[depth].function, frames[depth].line};
    // Most nodes follow their parent, and so are found without a cold line of the slots.
    number = number < size_ && nodes_[number + 1] == node ? number + 1 : add(node);
  }
  return Site{number};
}

std::uint32_t SiteTree::read(Site site, Stack& stack) const noexcept {
  stack.depth = 0;
  const Node* node = &nodes_[static_cast<std::size_t>(site)];
  for (; node->parent != 0; node = &nodes_[node->parent]) {
    stack.storage[stack.depth++] = {node->function, node->line};
  }
  return node->line;
}

void SiteTree::keep(Site site) noexcept {
  for (auto number = static_cast<std::uint16_t>(site); number != 0 && numbers_[number] == 0;
       number = nodes_[number].parent) {
    numbers_[number] = 1;
  }
}

void SiteTree::compact() noexcept {
  const std::size_t before = size_;
  clear();
  for (std::size_t number = 1; number <= before; ++number) {
    if (numbers_[number] != 0) {
      const Node node = nodes_[number];
      numbers_[number] = add({numbers_[node.parent], node.function, node.line});
    }
  }
}

void SiteTree::clear() noexcept {
  if (std::exchange(size_, 0) > 0) {
    std::ranges::fill(slots_.all(), 0);
  }
}

}  // namespace hotframe::agent
