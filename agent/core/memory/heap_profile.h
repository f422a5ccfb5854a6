// What is known of a heap: a sample of its live blocks, and who made it take each piece of memory
// from the system. It has a fixed size, and thins its sample without bias to stay within that.
#pragma once

#include <array>

#include "agent/core/memory/address_map.h"
#include "agent/core/memory/site_tree.h"
#include "agent/core/os/chance.h"

namespace hotframe::agent {

class HeapProfile {
 public:
  // Once a block can be freed unseen, another may be taken for it. One that is in doubt counts only
  // as far as the heap has grown since, and no likelier block explains that.
  enum class Doubt : std::uint8_t {
    kNone,
    kChanged,  // it has another content, so it may be another of its kind
    kRenewed,  // such blocks are known to take each other's place
  };
  struct Block {
    std::uintptr_t address;
    // What it stands for, with all those like it that were not sampled.
    double bytes;
    float count;
    std::uint32_t size;  // its own
    Site site;
    std::size_t heapBefore = 0;  // the bytes in use as it was allocated
    float certainPart = 1;       // of `bytes`
    Doubt doubt = Doubt::kNone;
    // The interpreter's own, for knowing the block again.
    bool hasMoved = false;
    std::uint32_t content = 0;
    std::uint32_t shape = 0;
    std::uint16_t next = 0;
  };
  struct Mapping {
    std::uintptr_t address;
    std::uint64_t bytes;
    Site site;
    bool isBlock;  // and not a home for many
    std::size_t heapBefore = 0;
    std::uint16_t next = 0;
  };
  using Blocks = AddressMap<Block, 4096, 14>;
  using Mappings = AddressMap<Mapping, 16384, 11>;

  struct Share {
    double bytes;
    float count;
    Site site;
    std::uint16_t samples = 1;
  };

  explicit HeapProfile(std::uint64_t seed) : chance_(seed) {}

  Blocks& blocks() noexcept { return blocks_; }
  Mappings& mappings() noexcept { return mappings_; }
  const SiteTree& sites() const noexcept { return sites_; }

  // It may renumber all sites, and drop blocks.
  Site siteOf(std::span<const Frame> frames, std::uint32_t route) noexcept;
  // In place of any other at its address.
  void keep(Block block) noexcept;

  // It was seen to be freed.
  void drop(Block& block) noexcept;
  std::uint64_t bytesOfMappedBlocks() const noexcept;

  // For the memory that the heap had from the start, which fills and empties with no mapping. What
  // was filled last is taken to empty first.
  void refill(std::uint64_t bytes, Site site) noexcept;
  void empty(std::uint64_t bytes) noexcept;
  std::uint64_t refilledBytes() const noexcept { return refilledBytes_; }

  // Both last until the next, and have each site once.
  // The live bytes, in about `most` shares. The estimates among them are cut to fit into `ceiling`,
  // which is the size of the heap, or infinite if they may stand for other heaps too.
  std::span<const Share> levels(std::size_t most, double ceiling) noexcept;
  // The bytes of the mappings and refills, from the largest share down.
  std::span<const Share> growth() noexcept;

  // The ids of their functions are void.
  void forgetSites() noexcept;
  void clear() noexcept;

 private:
  struct Refill {
    std::uint64_t bytes;
    Site site;
  };
  static constexpr std::size_t kMostRefills = 1024;

  double countedPart(const Block& block) const noexcept;
  double trustIn(Doubt doubt, double heapBytes) const noexcept;
  void thin() noexcept;
  void forEachSite(const auto& visit) noexcept;
  std::span<Share> mergedShares(std::size_t count) noexcept;

  Chance chance_;
  const double phase_ = chance_.fraction();
  Blocks blocks_;
  Mappings mappings_;
  Pages<Refill, kMostRefills> refills_;
  std::size_t refillCount_ = 0;
  std::uint64_t refilledBytes_ = 0;
  SiteTree sites_;
  std::array<double, 3> trust_{1, 1, 1};  // by Doubt, as of the last level
  double leastBytes_ = 0;                 // that a block stands for, since the sample was thinned
  Pages<Share, Blocks::kMost + Mappings::kMost> shares_;
};

}  // namespace hotframe::agent
