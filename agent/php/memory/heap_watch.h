// Samples one thread's allocations, and follows them for as long as they live.
//
// The thread's time is cut into stretches, at each tick and each job. Before a stretch a coin says
// whether it is watched with handlers, and what is seen there counts for the others too. A block
// that outlives its stretch may be freed unseen. It counts as alive while its content stays the
// same. Huge blocks, and large ones that open a chunk, are always seen, and count only for
// themselves.
#pragma once

#include "agent/core/memory/byte_sampler.h"
#include "agent/core/memory/heap_readings.h"
#include "agent/php/memory/heap_hooks.h"
#include "agent/php/memory/heap_users.h"

namespace hotframe::php {

class HeapWatch {
 public:
  struct Resized {
    std::uintptr_t address;
    std::size_t size;
    std::size_t added;
  };

  // Throws std::bad_alloc.
  HeapWatch(agent::Sampler& sampler, HeapHead& head, HeapUsers& users);

  bool isOf(const HeapHead& head) const noexcept { return &head == &head_; }

  // Of a web request or a script. With `explainsGrowth` the share must be 1, and growth that the
  // storage does not see is blamed on the samples.
  void begin(double share, bool explainsGrowth) noexcept;
  // Ends a stretch and begins the next. Never inside an allocation.
  void turn() noexcept;
  // The script is over, and PHP has not freed its variables yet.
  void readLastLevel() noexcept;
  void end() noexcept;
  // The other readers must be kept out.
  void putGrowth() noexcept;

  // These are for the hooks. The first two come when bytesBeforeSample() has become negative.
  void onDrawn(std::uintptr_t block, std::size_t asked, std::uintptr_t position) noexcept;
  void onResized(const Resized& block, std::uintptr_t position) noexcept;
  // True if the block is kept and may change, in which case onResized has to follow.
  bool beforeResize(std::uintptr_t block, std::size_t size) noexcept;
  void onFreed(std::uintptr_t block) noexcept;
  void onMapped(std::uintptr_t address, std::size_t size) noexcept;
  void onRemapped(std::uintptr_t address, std::size_t before, std::size_t after) noexcept;
  void beforeUnmap(std::uintptr_t address) noexcept;
  // They were taken off for a built-in function, which may have loaded another extension.
  void restoreHandlers() noexcept;

 private:
  using Block = agent::HeapProfile::Block;

  bool wantsHandlers() const noexcept { return chanceOfStretch_ > 0; }
  agent::Site name(std::span<const std::uintptr_t> positions, double bytes, double count) noexcept;
  agent::Site nameSample(std::uintptr_t block, std::uintptr_t position, double bytes,
                         double count) noexcept;
  double drawHuge(std::size_t size) noexcept;
  void afterSample() noexcept;
  void keepPace(agent::Instant now) noexcept;
  void endStretch() noexcept;
  void dropUnfinishedResize() noexcept;
  bool settleNewChunk(std::uintptr_t latestBlock = 0) noexcept;
  bool isAlive(const Block& block) noexcept;
  void readLevel(agent::Instant now, bool isLast) noexcept;

  agent::Sampler& sampler_;
  HeapHead& head_;
  HeapUsers& users_;
  agent::Chance chance_;
  agent::HeapProfile profile_{chance_.bits()};
  agent::HeapReadings readings_{sampler_, profile_, chance_};
  agent::ByteSampler bytes_{bytesBeforeSample(), chance_.bits()};
  std::int64_t hugeBytesLeft_ = 0;
  agent::ByteSampler hugeBytes_{hugeBytesLeft_, chance_.bits()};
  std::uint64_t namedSamples_ = 0;
  std::uint64_t placeToSend_ = 0;
  agent::Instant paced_{};
  agent::Instant hugePaced_{};

  double share_ = 0;
  double chanceOfStretch_ = 0;  // the present one's, or 0 if it is not watched
  bool explainsGrowth_ = false;
  bool samplesFinely_ = false;
  bool isProbing_ = false;
  bool hasUnprinted_ = false;
  std::uint32_t turns_ = 0;
  std::uint32_t turnOfProbe_ = 0;
  std::uintptr_t newChunk_ = 0;  // or a huge block of that size: it is too early to tell
  std::uintptr_t resizing_ = 0;
};

}  // namespace hotframe::php
