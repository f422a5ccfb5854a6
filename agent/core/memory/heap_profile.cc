#include "agent/core/memory/heap_profile.h"

#include <algorithm>

namespace hotframe::agent {
namespace {

// Keeps one small item for each `least` bytes of them, which then stands for that much.
class Sieve {
 public:
  Sieve(double least, double phase) : least_(least), passed_(least * phase) {}

  bool drops(auto& item) {
    if (item.bytes >= least_) {
      return false;
    }
    passed_ += item.bytes;
    if (passed_ < least_) {
      return true;
    }
    passed_ -= least_;
    item.count *= static_cast<float>(least_ / item.bytes);
    item.bytes = least_;
    return false;
  }

 private:
  double least_;
  double passed_;
};

double bytesIn(const auto& items) {
  double bytes = 0;
  for (const auto& item : items) {
    bytes += static_cast<double>(item.bytes);
  }
  return bytes;
}

}  // namespace

void HeapProfile::forEachSite(const auto& visit) noexcept {
  for (Block& block : blocks_.all()) {
    visit(block.site);
  }
  for (Mapping& mapping : mappings_.all()) {
    visit(mapping.site);
  }
}

Site HeapProfile::siteOf(std::span<const Frame> frames, std::uint32_t route) noexcept {
  constexpr std::size_t kComfortable = SiteTree::kMostNodes * 3 / 4;
  constexpr int kMostRounds = 8;
  if (!sites_.hasRoomFor(frames)) {
    const auto sitesInUse = [this](const auto& visit) { forEachSite(visit); };
    sites_.keepOnly(sitesInUse);
    for (int round = 0; sites_.size() > kComfortable && round < kMostRounds; ++round) {
      thin();
      sites_.keepOnly(sitesInUse);
    }
    if (sites_.size() > kComfortable) {
      forgetSites();
    }
  }
  return sites_.intern(frames, route);
}

void HeapProfile::keep(Block block) noexcept {
  if (Block* earlier = blocks_.find(block.address)) {
    blocks_.erase(*earlier);
  }
  while (blocks_.full()) {
    thin();
  }
  if (!Sieve(leastBytes_, chance_.fraction()).drops(block)) {
    blocks_.add(block);
  }
}

void HeapProfile::blameGrowth(std::uintptr_t address, std::uint64_t bytes, Site site) noexcept {
  if (mappings_.full() || mappings_.find(address) != nullptr) {
    return;
  }
  if (const auto known = static_cast<std::uint64_t>(bytesIn(mappings_.all())); bytes > known) {
    mappings_.add({address, bytes - known, site, false});
  }
}

void HeapProfile::thin() noexcept {
  const auto count = static_cast<double>(std::max<std::size_t>(blocks_.all().size(), 1));
  leastBytes_ = std::max(leastBytes_, 1.5 * bytesIn(blocks_.all()) / count);
  Sieve sieve(leastBytes_, chance_.fraction());
  blocks_.eraseIf([&](Block& block) { return sieve.drops(block); });
}

std::span<HeapProfile::Share> HeapProfile::mergedShares(std::size_t count) noexcept {
  const std::span<Share> all = shares_.all().first(count);
  std::ranges::sort(all, {}, &Share::site);
  std::size_t merged = 0;
  for (const Share share : all) {
    if (merged > 0 && all[merged - 1].site == share.site) {
      all[merged - 1].bytes += share.bytes;
      all[merged - 1].count += share.count;
      ++all[merged - 1].samples;
    } else {
      all[merged++] = share;
    }
  }
  return all.first(merged);
}

std::span<const HeapProfile::Share> HeapProfile::levels(std::size_t most, double ceiling) noexcept {
  std::size_t count = 0;
  for (const Mapping& mapping : mappings_.all()) {
    if (mapping.isBlock) {
      shares_[count++] = {static_cast<double>(mapping.bytes), 1, mapping.site};
    }
  }
  const auto isEstimate = [](const Block& block) { return block.bytes > block.size; };
  double room = ceiling - bytesIn(shares_.all().first(count));
  double estimated = 0;
  for (const Block& block : blocks_.all()) {
    isEstimate(block) ? estimated += block.bytes : room -= block.bytes;
  }
  const double cut = estimated > std::max(room, 0.0) ? std::max(room, 0.0) / estimated : 1;
  for (const Block& block : blocks_.all()) {
    const double scale = isEstimate(block) ? cut : 1;
    shares_[count++] = {block.bytes * scale, block.count * static_cast<float>(scale), block.site};
  }

  const std::span<Share> shares = mergedShares(count);
  const double total = bytesIn(shares);
  // The same phase each time, so that a heap which has not changed gives the same shares.
  Sieve sieve(shares.size() > most ? total / static_cast<double>(most) : 0, phase_);
  count = 0;
  for (Share share : shares) {
    if (share.bytes > 0 && !sieve.drops(share)) {
      shares[count++] = share;
    }
  }
  // Many blocks have gone, so the sample can be finer again.
  constexpr double kFewBlocks = 128;
  if (total < leastBytes_ * kFewBlocks) {
    leastBytes_ /= 2;
  }
  return shares.first(count);
}

std::span<const HeapProfile::Share> HeapProfile::growth() noexcept {
  std::size_t count = 0;
  for (const Mapping& mapping : mappings_.all()) {
    shares_[count++] = {static_cast<double>(mapping.bytes), 1, mapping.site};
  }
  const std::span<Share> shares = mergedShares(count);
  std::ranges::sort(shares, std::greater(), &Share::bytes);
  return shares;
}

void HeapProfile::forgetSites() noexcept {
  forEachSite([](Site& site) { site = Site::kUnknown; });
  sites_.clear();
}

// The sites stay, since the next request will have many of the same.
void HeapProfile::clear() noexcept {
  blocks_.clear();
  mappings_.clear();
  leastBytes_ = 0;
}

}  // namespace hotframe::agent
