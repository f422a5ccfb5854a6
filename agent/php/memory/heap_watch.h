// Samples one thread's allocations, and follows the sampled blocks until they are freed.
//
// Each request or job starts a new stretch, and so do some ticks (stretch_ends.h). A random draw
// decides whether allocations are watched in that stretch, and what is seen is scaled up to cover
// the others. A sampled block may be freed while nothing watches, so block_digests.h recognises it
// later. If its shape has changed, it counts as freed. If only its content has, it counts as far as
// the heap's growth supports that. Huge blocks, and large ones that open a new chunk, are always
// seen and are not scaled.
#pragma once

#include "agent/core/memory/byte_sampler.h"
#include "agent/core/memory/even_draws.h"
#include "agent/core/memory/heap_readings.h"
#include "agent/core/memory/stretch_ends.h"
#include "agent/php/memory/heap_hooks.h"
#include "agent/php/memory/heap_users.h"

namespace hotframe::php {

class HeapWatch {
 public:
  struct Resized {
    std::uintptr_t address;
    std::size_t size;
    std::size_t added;
    bool isNew;  // it has moved, and all of its bytes have taken part in the draw
  };

  // Throws std::bad_alloc.
  HeapWatch(agent::Sampler& sampler, HeapHead& head, HeapUsers& users, agent::StretchEnds& ends);

  bool isOf(const HeapHead& head) const noexcept { return &head == &head_; }

  // Of a web request or a script.
  void begin(double share) noexcept;
  // From the next stretch on.
  void setShare(double share) noexcept;
  bool endsAtTick() noexcept;
  // Ends a stretch and begins the next. Never inside an allocation.
  void turn() noexcept;
  // The script is over, and PHP has not freed its variables yet.
  void readLastLevel() noexcept;
  void end() noexcept;
  // The chunks that PHP has kept from earlier requests fill without a word to the storage. This
  // puts what they have taken since the last look down to the present stack.
  void lookAtKeptChunks(bool areFull = false) noexcept;
  // The other readers must be kept out.
  void putGrowth() noexcept;

  // These are for the hooks. The first two come when bytesBeforeSample() has become negative.
  void onDrawn(std::uintptr_t block, std::size_t asked, std::uintptr_t position) noexcept;
  void onResized(const Resized& block, std::uintptr_t position) noexcept;
  // True if the block is kept and may change, in which case onResized has to follow.
  bool beforeResize(std::uintptr_t block, std::size_t size) noexcept;
  // If not, most moves are unseen and end a block. So one that is seen has to begin a new one.
  bool followsMoves() const noexcept { return share_ == 1; }
  void onFreed(std::uintptr_t block) noexcept;
  void onMapped(std::uintptr_t address, std::size_t size) noexcept;
  void onRemapped(std::uintptr_t address, std::size_t before, std::size_t after) noexcept;
  void beforeUnmap(std::uintptr_t address) noexcept;
  // They were taken off for a tick or a built-in function.
  void restoreHandlers() const noexcept;
  // It looks again if an extension has been loaded, which the second, for a signal handler, cannot.
  bool hasAllocatorToItself() noexcept { return users_.ofAllocator().empty(); }
  bool hadAllocatorToItself() const noexcept { return users_.allocatorIsKnownToHaveNone(); }

 private:
  using Block = agent::HeapProfile::Block;
  using Doubt = agent::HeapProfile::Doubt;

  bool wantsHandlers() const noexcept { return chanceOfStretch_ > 0; }
  agent::Site name(std::span<const std::uintptr_t> positions, double bytes, double count) noexcept;
  agent::Site nameSample(std::uintptr_t position, double bytes, double count) noexcept;
  std::uint64_t refillSinceLastLook(bool isFull) noexcept;
  void keep(Block block) noexcept;
  void takeDigests(Block& block) noexcept;
  double drawHuge(std::size_t size) noexcept;
  void afterSample() noexcept;
  void keepPace(agent::Instant now) noexcept;
  void endStretch() noexcept;
  void dropUnfinishedResize() noexcept;
  bool settleNewChunk(std::uintptr_t latestBlock = 0) noexcept;
  bool isAlive(Block& block) noexcept;
  void readLevel(agent::Instant now, bool isLast) noexcept;

  agent::Sampler& sampler_;
  HeapHead& head_;
  HeapUsers& users_;
  agent::StretchEnds& ends_;
  agent::Chance chance_;
  agent::HeapProfile profile_{chance_.bits()};
  agent::HeapReadings readings_{sampler_, profile_, chance_};
  agent::ByteSampler bytes_{bytesBeforeSample(), chance_.bits()};
  std::int64_t hugeBytesLeft_ = 0;
  agent::ByteSampler hugeBytes_{hugeBytesLeft_, chance_.bits()};
  agent::Slowdown slowdown_;
  agent::Pages<agent::LoopPace::Number, agent::LoopPace::kMostNumbers> numbers_;
  agent::EvenDraws stretches_{chance_.bits()};
  agent::EvenDraws samplesToSend_{chance_.bits()};
  agent::Instant paced_{};
  agent::Instant hugePaced_{};

  double share_ = 0;
  double chanceOfStretch_ = 0;  // the present one's, or 0 if it is not watched
  bool samplesFinely_ = false;
  bool isProbing_ = false;
  bool isAtEndOfLap_ = false;
  bool hasYoungBlocks_ = false;  // which have no digests yet
  std::uint32_t turns_ = 0;
  std::uint32_t turnOfProbe_ = 0;
  std::uintptr_t newChunk_ = 0;  // or a huge block of that size: it is too early to tell
  std::uintptr_t resizing_ = 0;
  std::size_t keptBytes_ = 0;
  std::size_t sizeAtLastLook_ = 0;  // without huge blocks
  std::array<std::uint32_t, 256> contentsOfMoved_{};
};

}  // namespace hotframe::php
