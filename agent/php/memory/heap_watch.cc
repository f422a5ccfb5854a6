#include "agent/php/memory/heap_watch.h"

#include <limits>

#include "agent/core/agent.h"
#include "agent/core/os/kept_errno.h"
#include "agent/php/memory/block_digests.h"
#include "agent/php/memory/stack_numbers.h"
#include "agent/php/request_life.h"
#include "agent/php/vm_position.h"

namespace hotframe::php {
namespace {

using namespace std::chrono_literals;
using agent::Clock;
using agent::KeptErrno;
using agent::Site;

// The least watched time between two samples. They cost room in the store, so with a small share
// there are fewer. But a leak is a tiny part of what a worker allocates, so a script then takes
// many more than it sends. One that is watched whole is sampled as finely at first.
constexpr agent::Nanos kPaceOfAll = 1ms;
constexpr agent::Nanos kPaceOfShare = 2ms;
constexpr agent::Nanos kFinePace = 80us;
constexpr agent::Nanos kPaceOfHugeBlocks = 50ms;
constexpr std::uint64_t kFirstSamples = 512;
// At most one stretch in so many is watched only because a level is due.
constexpr std::uint32_t kTurnsPerProbe = 200;
constexpr std::uint32_t kTurnsOfALongRun = 100;

constexpr std::uintptr_t kFirstBlock = ZEND_MM_FIRST_PAGE * ZEND_MM_PAGE_SIZE;

}  // namespace

HeapWatch::HeapWatch(agent::Sampler& sampler, HeapHead& head, HeapUsers& users,
                     agent::StretchEnds& ends)
    : sampler_(sampler),
      head_(head),
      users_(users),
      ends_(ends),
      chance_(Clock::now().time_since_epoch().count() ^ addressOf(this) << 20) {}

void HeapWatch::setShare(double share) noexcept {
  share_ = share;
  samplesFinely_ = share < 1 && sampler_.work().method.empty();
}

void HeapWatch::begin(double share) noexcept {
  setShare(share);
  sizeAtLastLook_ = (head_.size / kChunkSize + 1) * kChunkSize;
  keptBytes_ = std::max(zend_memory_usage(true), sizeAtLastLook_) - sizeAtLastLook_;
  turns_ = turnOfProbe_ = 0;
  readings_.begin();
  hookHeap(head_, *this, profile_.blocks().slots());
}

void HeapWatch::end() noexcept {
  keepPace(Clock::now());
  unhookHeap();
  profile_.clear();
  ends_.begin(false);
  chanceOfStretch_ = 0;
  isProbing_ = hasYoungBlocks_ = false;
  newChunk_ = resizing_ = keptBytes_ = 0;
}

bool HeapWatch::endsAtTick() noexcept {
  if (share_ == 1) {
    return true;
  }
  const agent::Instant now = Clock::now();
  if (!wantsHandlers() && ends_.keepsWorkWhole(now)) {
    return false;
  }
  if (wantsHandlers()) {
    slowdown_.onResizes(static_cast<double>(takeCountOfResizes()));
    slowdown_.onHooksTimed(timeWayThroughHandlers());
  }
  const bool needsPace =
      !ends_.keepsWorkWhole(now) &&
      (wantsHandlers() || stretches_.drawsWithin(agent::LoopPace::kLapsToLearn, share_));
  const agent::SampledThread& thread = sampler_.thread();
  const agent::Slowdown::Lap lap =
      slowdown_.endLap(now, thread.cpuAtTick(), wantsHandlers(),
                       needsPace ? readStackNumbers({currentThread().reader().memory(), head_},
                                                    numbers_.all(), slowdown_.lastPlaceWanted())
                                 : std::span<agent::LoopPace::Number>());
  isAtEndOfLap_ = isProbing_ || ends_.endsAt({now, lap, thread.stateAtInterrupt()});
  return isAtEndOfLap_;
}

void HeapWatch::turn() noexcept {
  const agent::Instant now = Clock::now();
  if (!storageIsOurs()) {
    end();
    return;
  }
  ++turns_;
  keepPace(now);
  settleNewChunk();
  dropUnfinishedResize();
  if (wantsHandlers() && !handlersAreOn()) {
    endStretch();
  }

  // A block that is made and freed all the time, with the same content, looks alive until the
  // handlers see its address again. So where it costs little, they do just before a level is read.
  const bool levelIsDue = readings_.levelIsDue(now);
  isProbing_ = levelIsDue && share_ < 1 && turns_ - turnOfProbe_ > kTurnsPerProbe;
  if (isProbing_) {
    turnOfProbe_ = turns_;
  } else if (levelIsDue) {
    readLevel(now, false);
  }

  const double chance = isProbing_ ? 1 : share_;
  if (hasAllocatorToItself() && (chance == 1 || stretches_.drawsNext(chance)) &&
      !sampler_.isPaused() && (wantsHandlers() || addHandlers())) {
    chanceOfStretch_ = chance;
    ends_.begin(chance < 1);
  } else {
    endStretch();
  }
  if (!std::exchange(isAtEndOfLap_, false)) {
    takeCountOfResizes();
    slowdown_.restart(sampler_.thread().cpuAtTick());
  }
}

void HeapWatch::restoreHandlers() const noexcept {
  if (wantsHandlers()) {
    addHandlers();
  }
}

void HeapWatch::endStretch() noexcept {
  ends_.begin(false);
  if (std::exchange(chanceOfStretch_, 0) > 0) {
    removeHandlers();
  }
  if (std::exchange(hasYoungBlocks_, false)) {
    for (Block& block : profile_.blocks().all()) {
      if (block.shape == 0) {
        takeDigests(block);
      }
    }
  }
}

// A block that is just like the one before it in its place may be replaced in turn, and nothing
// would show. Such a line of blocks has a chance to be drawn with each of them, so a draw must not
// stand for the unwatched time too. A block that has moved hides what was before it, so for that
// any other with its content is the sign.
void HeapWatch::takeDigests(Block& block) noexcept {
  const std::uint32_t content = contentOf(block.address, block.size);
  const std::uint32_t earlier =
      block.hasMoved ? std::exchange(contentsOfMoved_[content >> 24], content) : block.content;
  block.content = content;
  block.shape = shapeOf(block.address, block.size);
  if (content == earlier) {
    block.doubt = Doubt::kRenewed;
  } else if (block.doubt == Doubt::kNone) {
    block.certainPart = 1;
  }
}

void HeapWatch::keep(Block block) noexcept {
  profile_.keep(block);
  hasYoungBlocks_ = true;
}

std::uint64_t HeapWatch::refillSinceLastLook(bool isFull) noexcept {
  constexpr std::size_t kNoticed = kChunkSize / 4;
  if (keptBytes_ == 0) {
    return 0;
  }
  const std::size_t huge = profile_.bytesOfMappedBlocks();
  const std::size_t size = std::max(head_.size, huge + kChunkSize) - huge;
  if (!isFull && size < sizeAtLastLook_ + kNoticed && sizeAtLastLook_ < size + kNoticed) {
    return 0;
  }
  const std::size_t before = std::exchange(sizeAtLastLook_, size);
  profile_.empty(before - std::min(before, size));
  const std::uint64_t left =
      keptBytes_ - std::min<std::uint64_t>(keptBytes_, profile_.refilledBytes());
  return isFull ? left : std::min<std::uint64_t>(left, size - std::min(size, before));
}

void HeapWatch::lookAtKeptChunks(bool areFull) noexcept {
  if (const std::uint64_t bytes = refillSinceLastLook(areFull); bytes > 0) {
    profile_.refill(bytes, name({}, 0, 0));
  }
}

void HeapWatch::keepPace(agent::Instant now) noexcept {
  const agent::Nanos time = now - std::exchange(paced_, now);
  if (wantsHandlers()) {
    const bool finely = samplesFinely_ || (share_ == 1 && bytes_.samples() < kFirstSamples);
    bytes_.pass(time, finely ? kFinePace : share_ == 1 ? kPaceOfAll : kPaceOfShare);
  }
}

Site HeapWatch::name(std::span<const std::uintptr_t> positions, double bytes,
                     double count) noexcept {
  const auto alone = sampler_.excludeReaders();
  if (!alone) {
    readings_.loseAllocated(bytes, count);
    return Site::kUnknown;
  }
  PhpStackReader& reader = currentThread().reader();
  // A worker that waits for a job does not tell it of the scripts that it loads.
  if (!sampler_.busy()) {
    reader.forgetRequest();
  }
  reader.preferPositions(positions);
  const std::span<const agent::Frame> frames = sampler_.liveFrames();
  reader.preferPositions({});
  readings_.putAllocated(bytes, count, frames);
  return readings_.siteOf(frames);
}

Site HeapWatch::nameSample(std::uintptr_t position, double bytes, double count) noexcept {
  constexpr double kFiner = 1.0 * kPaceOfShare / kFinePace;
  slowdown_.onAllocations(count * chanceOfStretch_);
  const double sent = !samplesFinely_ ? 1 : samplesToSend_.drawsNext(1 / kFiner) ? kFiner : 0;
  const Site site = name({&position, 1}, sent * bytes, sent * count);
  if (const std::uint64_t refilled = refillSinceLastLook(false); refilled > 0) {
    profile_.refill(refilled, site);
  }
  return site;
}

void HeapWatch::afterSample() noexcept {
  const agent::Instant now = Clock::now();
  keepPace(now);
  // A paused process has no turns, and one that is not interrupted may have none.
  if (sampler_.isPaused()) {
    endStretch();
  } else if (!isProbing_ && resizing_ == 0 && readings_.levelIsDue(now)) {
    readLevel(now, false);
  }
}

void HeapWatch::onDrawn(std::uintptr_t block, std::size_t asked, std::uintptr_t position) noexcept {
  const KeptErrno kept;
  const auto drawn = static_cast<double>(bytes_.take());
  if (asked > kChunkSize || !wantsHandlers() || !storageIsOurs()) {
    return;
  }
  const bool isKnown = settleNewChunk(block) || block % kChunkSize == 0;
  const std::size_t size = head_.sizeAt(block);
  const double count = drawn / static_cast<double>(asked) / chanceOfStretch_;
  const double bytes = count * static_cast<double>(size);
  const Site site = nameSample(position, bytes, count);
  if (!isKnown) {
    keep({.address = block,
          .bytes = bytes,
          .count = static_cast<float>(count),
          .size = static_cast<std::uint32_t>(size),
          .site = site,
          .heapBefore = head_.size - size,
          .certainPart = static_cast<float>(chanceOfStretch_),
          .content = chanceOfStretch_ < 1 ? contentOf(block, size) : 0});
  }
  afterSample();
}

// An error has cut it short.
void HeapWatch::dropUnfinishedResize() noexcept {
  if (resizing_ != 0) {
    onFreed(std::exchange(resizing_, 0));
  }
}

bool HeapWatch::beforeResize(std::uintptr_t block, std::size_t size) noexcept {
  dropUnfinishedResize();
  if (!storageIsOurs()) {
    return false;
  }
  settleNewChunk();
  Block* kept = profile_.blocks().find(block);
  if (kept != nullptr && kept->shape != 0 && !isAlive(*kept)) {
    profile_.blocks().erase(*std::exchange(kept, nullptr));
  }
  // Appending to a string asks for a few more bytes each time, which its block mostly has.
  if (kept == nullptr ||
      (kept->shape == 0 && size <= kept->size &&
       size > kept->size - std::min<std::size_t>(kept->size / 8, ZEND_MM_PAGE_SIZE))) {
    return false;
  }
  resizing_ = block;
  return true;
}

// Only the bytes that are added count as allocated. Unless the block is new, it keeps what it stood
// for before.
void HeapWatch::onResized(const Resized& block, std::uintptr_t position) noexcept {
  const KeptErrno kept;
  const std::uintptr_t old = std::exchange(resizing_, 0);
  const double drawn = bytesBeforeSample() < 0 ? static_cast<double>(bytes_.take()) : 0;
  if (!storageIsOurs()) {
    return;
  }
  const bool isKnown = settleNewChunk(block.address) || block.address % kChunkSize == 0;
  Block now{.address = block.address,
            .bytes = wantsHandlers() ? drawn / chanceOfStretch_ : 0,
            .count = 0,
            .size = static_cast<std::uint32_t>(block.size),
            .site = Site::kUnknown,
            .heapBefore = head_.size - block.size,
            .certainPart = static_cast<float>(chanceOfStretch_),
            .hasMoved = block.isNew};
  if (now.bytes > 0) {
    const double count = now.bytes / static_cast<double>(block.isNew ? block.size : block.added);
    now.site =
        nameSample(position, count * static_cast<double>(block.added), block.added > 0 ? count : 0);
    now.count = block.isNew ? static_cast<float>(count) : 0;
  }
  if (Block* before = profile_.blocks().find(old); before != nullptr) {
    if (!block.isNew) {
      const double left = before->bytes * std::min(1.0, 1.0 * now.size / before->size);
      now.bytes += left;
      now.count = before->count;
      now.site = chance_.fraction() * now.bytes < left ? before->site : now.site;
      now.heapBefore = before->heapBefore;
      now.doubt = before->doubt;
    }
    profile_.blocks().erase(*before);
  }
  if (!isKnown && now.bytes > 0) {
    keep(now);
  }
  if (drawn > 0) {
    afterSample();
  }
}

void HeapWatch::onFreed(std::uintptr_t block) noexcept {
  if (Block* kept = profile_.blocks().find(block)) {
    profile_.drop(*kept);
  }
}

double HeapWatch::drawHuge(std::size_t size) noexcept {
  hugeBytesLeft_ -= static_cast<std::int64_t>(size);
  const double drawn = hugeBytesLeft_ < 0 ? static_cast<double>(hugeBytes_.take()) : 0;
  const agent::Instant now = Clock::now();
  hugeBytes_.pass(now - std::exchange(hugePaced_, now), kPaceOfHugeBlocks);
  return drawn;
}

void HeapWatch::onMapped(std::uintptr_t address, std::size_t size) noexcept {
  const KeptErrno kept;
  // The handlers count a block of just a chunk's size.
  const bool isHuge = size != kChunkSize;
  settleNewChunk();
  lookAtKeptChunks(!isHuge);
  currentThread().memory().onGrowth(size);
  if (const agent::Instant now = Clock::now();
      !isProbing_ && resizing_ == 0 && readings_.levelIsDue(now)) {
    readLevel(now, false);
  }
  const double bytes = isHuge ? drawHuge(size) : 0;
  const Site site = name(positionsInCallers(), bytes, bytes / static_cast<double>(size));
  if (!profile_.mappings().full()) {
    profile_.mappings().add({address, size, site, isHuge, head_.size});
  }
  if (!isHuge) {
    newChunk_ = address;
    // A place for its first block, so that the handlers notice if that is freed.
    onFreed(address + kFirstBlock);
    if (!profile_.blocks().full()) {
      profile_.blocks().add({address + kFirstBlock, 0, 1, 0, site, head_.size});
    }
  }
}

// The allocation that opened the chunk has returned. Tells if that is the latest block and is kept.
bool HeapWatch::settleNewChunk(std::uintptr_t latestBlock) noexcept {
  if (newChunk_ == 0) {
    return false;
  }
  const std::uintptr_t chunk = std::exchange(newChunk_, 0);
  const bool isChunk = head_.hasChunkAt(chunk);
  if (auto* mapping = profile_.mappings().find(chunk)) {
    mapping->isBlock = !isChunk;
  }
  Block* first = profile_.blocks().find(chunk + kFirstBlock);
  if (first == nullptr) {
    return false;
  }
  const std::size_t size = isChunk ? head_.sizeAt(first->address) : 0;
  if (size <= ZEND_MM_MAX_SMALL_SIZE) {
    profile_.blocks().erase(*first);
    return false;
  }
  first->size = static_cast<std::uint32_t>(size);
  first->bytes = first->size;
  hasYoungBlocks_ = true;
  return first->address == latestBlock;
}

void HeapWatch::onRemapped(std::uintptr_t address, std::size_t before, std::size_t after) noexcept {
  const KeptErrno kept;
  settleNewChunk();
  if (after > before) {
    currentThread().memory().onGrowth(after - before);
    if (const double bytes = drawHuge(after - before); bytes > 0) {
      name(positionsInCallers(), bytes, bytes / static_cast<double>(after - before));
    }
  }
  if (auto* mapping = profile_.mappings().find(address)) {
    mapping->bytes = after;
  }
}

void HeapWatch::beforeUnmap(std::uintptr_t address) noexcept {
  settleNewChunk();
  auto* mapping = profile_.mappings().find(address);
  if (mapping == nullptr || !mapping->isBlock) {
    profile_.blocks().eraseIf([&](const Block& block) {
      return block.address - address < kChunkSize && block.address != resizing_;
    });
  }
  if (mapping != nullptr) {
    profile_.mappings().erase(*mapping);
  } else {
    keptBytes_ -= std::min(keptBytes_, kChunkSize);
  }
}

bool HeapWatch::isAlive(Block& block) noexcept {
  const std::size_t size = head_.sizeAt(block.address);
  const bool mayHaveGrown = block.size > ZEND_MM_MAX_SMALL_SIZE && size > block.size;
  if (size != block.size && !mayHaveGrown) {
    return false;
  }
  if (block.shape == 0) {
    return true;
  }
  if (block.content != contentOf(block.address, block.size)) {
    block.doubt = std::max(block.doubt, Doubt::kChanged);
    block.certainPart = 0;
  }
  return block.shape == shapeOf(block.address, block.size);
}

void HeapWatch::readLevel(agent::Instant now, bool isLast) noexcept {
  profile_.blocks().eraseIf([this](Block& block) { return !isAlive(block); });
  // A short run that happens to be watched stands for many others, and so for more than its heap.
  const bool isLong = share_ < 1 && turns_ > kTurnsOfALongRun;
  readings_.putLevel(now, {.isLast = isLast,
                           .isDetailed = share_ == 1,
                           .ceiling = isLong ? static_cast<double>(head_.size)
                                             : std::numeric_limits<double>::infinity()});
}

void HeapWatch::readLastLevel() noexcept {
  if (storageIsOurs()) {
    settleNewChunk();
    dropUnfinishedResize();
    readLevel(Clock::now(), true);
  }
}

void HeapWatch::putGrowth() noexcept { readings_.putGrowth(zend_memory_usage(true)); }

}  // namespace hotframe::php
