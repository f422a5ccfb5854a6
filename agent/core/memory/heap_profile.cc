#include "agent/core/memory/heap_profile.h"

#include <algorithm>
#include <limits>

namespace hotframe::agent {
namespace {

// Keeps one small item for each `least` bytes of them, which then stands for that much.
class Sieve {
 public:
  Sieve(double least, double phase) : least_(least), passed_(least * phase) {}

  // Only that part of its bytes counts.
  bool drops(auto& item, double part = 1) {
    const double bytes = item.bytes * part;
    if (bytes >= least_) {
      return false;
    }
    passed_ += bytes;
    if (passed_ < least_) {
      return true;
    }
    passed_ -= least_;
    item.count *= static_cast<float>(least_ / bytes);
    item.bytes = least_ / part;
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
  for (Refill& refill : refills_.all().first(refillCount_)) {
    visit(refill.site);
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

void HeapProfile::drop(Block& block) noexcept {
  if (block.doubt == Doubt::kChanged) {
    for (Block& other : blocks_.all()) {
      const bool isAlike = other.site == block.site && other.doubt == Doubt::kChanged;
      other.doubt = isAlike ? Doubt::kRenewed : other.doubt;
    }
  }
  blocks_.erase(block);
}

std::uint64_t HeapProfile::bytesOfMappedBlocks() const noexcept {
  std::uint64_t bytes = 0;
  for (const Mapping& mapping : mappings_.all()) {
    bytes += mapping.isBlock ? mapping.bytes : 0;
  }
  return bytes;
}

void HeapProfile::refill(std::uint64_t bytes, Site site) noexcept {
  if (refillCount_ > 0 && refills_[refillCount_ - 1].site == site) {
    refills_[refillCount_ - 1].bytes += bytes;
  } else if (refillCount_ < kMostRefills) {
    refills_[refillCount_++] = {bytes, site};
  } else {
    return;
  }
  refilledBytes_ += bytes;
}

void HeapProfile::empty(std::uint64_t bytes) noexcept {
  while (bytes > 0 && refillCount_ > 0) {
    std::uint64_t& last = refills_[refillCount_ - 1].bytes;
    const std::uint64_t taken = std::min(bytes, last);
    bytes -= taken;
    last -= taken;
    refilledBytes_ -= taken;
    refillCount_ -= last == 0 ? 1 : 0;
  }
}

double HeapProfile::countedPart(const Block& block) const noexcept {
  return block.certainPart +
         (1 - block.certainPart) * trust_[static_cast<std::size_t>(block.doubt)];
}

// The part of what is doubtful in these blocks for which the heap's growth leaves room.
double HeapProfile::trustIn(Doubt doubt, double heapBytes) const noexcept {
  std::size_t since = std::numeric_limits<std::size_t>::max();
  double doubtful = 0;
  for (const Block& block : blocks_.all()) {
    if (block.doubt == doubt) {
      since = std::min(since, block.heapBefore);
      doubtful += block.bytes * (1 - block.certainPart);
    }
  }
  double room = heapBytes - static_cast<double>(since);
  for (const Block& block : blocks_.all()) {
    room -= block.heapBefore >= since ? block.bytes * countedPart(block) : 0;
  }
  for (const Mapping& mapping : mappings_.all()) {
    room -= mapping.isBlock && mapping.heapBefore >= since ? static_cast<double>(mapping.bytes) : 0;
  }
  return doubtful > 0 ? std::clamp(room / doubtful, 0.0, 1.0) : 1;
}

// Blocks that hardly count must not crowd the others out, but may yet come to count.
void HeapProfile::thin() noexcept {
  constexpr double kLeastPart = 0.02;
  const auto partOf = [&](const Block& block) { return std::max(countedPart(block), kLeastPart); };
  double bytes = 0;
  for (const Block& block : blocks_.all()) {
    bytes += block.bytes * partOf(block);
  }
  const auto count = static_cast<double>(std::max<std::size_t>(blocks_.all().size(), 1));
  leastBytes_ = std::max(leastBytes_, 1.5 * bytes / count);
  Sieve sieve(leastBytes_, chance_.fraction());
  blocks_.eraseIf([&](Block& block) { return sieve.drops(block, partOf(block)); });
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
  trust_ = {1, 0, 0};
  for (const Doubt doubt : {Doubt::kChanged, Doubt::kRenewed}) {
    trust_[static_cast<std::size_t>(doubt)] = trustIn(doubt, ceiling);
  }
  const auto isEstimate = [](const Block& block) { return block.bytes > block.size; };
  double room = ceiling - bytesIn(shares_.all().first(count));
  double estimated = 0;
  for (const Block& block : blocks_.all()) {
    const double bytes = block.bytes * countedPart(block);
    isEstimate(block) ? estimated += bytes : room -= bytes;
  }
  const double cut = estimated > std::max(room, 0.0) ? std::max(room, 0.0) / estimated : 1;
  for (const Block& block : blocks_.all()) {
    const double scale = countedPart(block) * (isEstimate(block) ? cut : 1);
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
  for (const Refill& refill : refills_.all().first(refillCount_)) {
    shares_[count++] = {static_cast<double>(refill.bytes), 1, refill.site};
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
  refillCount_ = refilledBytes_ = 0;
  trust_.fill(1);
  leastBytes_ = 0;
}

}  // namespace hotframe::agent
