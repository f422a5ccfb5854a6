// The stacks and routes under which live memory was allocated, each once. It never allocates.
#pragma once

#include "agent/core/os/pages.h"
#include "agent/core/sampling/sample.h"

namespace hotframe::agent {

// Counts from 1.
enum class Site : std::uint16_t { kUnknown };

class SiteTree {
 public:
  static constexpr std::size_t kMostNodes = 16384;

  std::size_t size() const noexcept { return size_; }
  bool hasRoomFor(std::span<const Frame> frames) const noexcept {
    return size_ + frames.size() < kMostNodes;
  }

  // Leaf first. There must be room.
  Site intern(std::span<const Frame> frames, std::uint32_t route) noexcept;
  // Returns its route.
  std::uint32_t read(Site site, Stack& stack) const noexcept;

  // `forEachSite` calls its argument with every Site& that is in use. Those get new numbers, and
  // all others are dropped.
  void keepOnly(const auto& forEachSite) noexcept {
    forEachSite([this](Site site) { keep(site); });
    compact();
    forEachSite([this](Site& site) { site = Site{numbers_[static_cast<std::size_t>(site)]}; });
    std::ranges::fill(numbers_.all(), 0);
  }
  void clear() noexcept;

 private:
  // A root has no function, and its line is the route.
  struct Node {
    std::uint16_t parent;
    FunctionId function;
    std::uint32_t line;

    bool operator==(const Node&) const = default;
  };
  static constexpr int kSlotBits = 15;

  std::uint16_t& slotOf(Node node) const noexcept;
  std::uint16_t add(Node node) noexcept;
  void keep(Site site) noexcept;
  void compact() noexcept;

  Pages<Node, kMostNodes + 1> nodes_;  // by number; a parent comes before its children
  Pages<std::uint16_t, std::size_t{1} << kSlotBits> slots_;
  Pages<std::uint16_t, kMostNodes + 1> numbers_;  // all 0, except while compacting
  std::uint16_t size_ = 0;
};

}  // namespace hotframe::agent
