// What is known of a heap: a sample of its live blocks, and who made it take each piece of memory
// from the system. It has a fixed size, and thins its sample without bias to stay within that.
#pragma once

#include "agent/core/memory/address_map.h"
#include "agent/core/memory/site_tree.h"
#include "agent/core/os/chance.h"

namespace hotframe::agent {

class HeapProfile {
 public:
  struct Block {
    std::uintptr_t address;
    // What it stands for, with all those like it that were not sampled.
    double bytes;
    float count;
    std::uint32_t size;       // its own
    std::uint32_t print = 0;  // of its content, once it could be freed unseen
    Site site;
    std::uint16_t next = 0;
  };
  struct Mapping {
    std::uintptr_t address;
    std::uint64_t bytes;
    Site site;
    bool isBlock;  // and not a home for many
    std::uint16_t next = 0;
  };
  using Blocks = AddressMap<Block, 4096, 14>;
  using Mappings = AddressMap<Mapping, 2048, 11>;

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

  // Whatever the mappings lack of `bytes` is put down to that site, in the one at that address.
  void blameGrowth(std::uintptr_t address, std::uint64_t bytes, Site site) noexcept;

  // Both last until the next, and have each site once.
  // The live bytes, in about `most` shares. The estimates among them are cut to fit into `ceiling`.
  std::span<const Share> levels(std::size_t most, double ceiling) noexcept;
  // The bytes of the mappings, from the largest share down.
  std::span<const Share> growth() noexcept;

  // The ids of their functions are void.
  void forgetSites() noexcept;
  void clear() noexcept;

 private:
  void thin() noexcept;
  void forEachSite(const auto& visit) noexcept;
  std::span<Share> mergedShares(std::size_t count) noexcept;

  Chance chance_;
  const double phase_ = chance_.fraction();
  Blocks blocks_;
  Mappings mappings_;
  SiteTree sites_;
  double leastBytes_ = 0;  // that a block stands for, since the sample was thinned
  Pages<Share, Blocks::kMost + Mappings::kMost> shares_;
};

}  // namespace hotframe::agent
