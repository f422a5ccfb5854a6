#include "agent/php/engine_memory.h"

#include <algorithm>
#include <atomic>

namespace hotframe::php {
namespace {

constexpr std::uintptr_t kChunkBytes = ZEND_MM_CHUNK_SIZE;

std::uintptr_t chunkOf(std::uintptr_t address) { return address & ~(kChunkBytes - 1); }

// How every chunk of PHP's heap begins. The chunks in use form a ring. PHP's own is_zend_ptr walks
// it too, but in older releases it crashes once the heap has a huge block.
struct Chunk {
  const zend_mm_heap* heap;
  const Chunk* next;
};

// The allocator keeps its own state there. Null with USE_ZEND_ALLOC=0.
const Chunk* firstChunk() {
  const auto* chunk = reinterpret_cast<const Chunk*>(chunkOf(addressOf(zend_mm_get_heap())));
  return is_zend_mm() && chunk->heap == zend_mm_get_heap() ? chunk : nullptr;
}

}  // namespace

EngineMemory::EngineMemory(Reader reader, const OpcacheMemory& opcache,
                           agent::GuardedReader guarded)
    : usesChunks_(reader == Reader::kPhpThread && firstChunk() != nullptr),
      opcache_(opcache),
      globals_{addressOf(&EG(trampoline)), sizeof(zend_function)},
      guarded_(guarded) {
  if (reader != Reader::kCollector && firstChunk() != nullptr) {
    firstChunk_ = {addressOf(firstChunk()), kChunkBytes};
  }
}

bool EngineMemory::checkChunk(std::uintptr_t address, std::size_t size) noexcept {
  const Range chunk{chunkOf(address), kChunkBytes};
  if (!usesChunks_ || !chunk.holds(address, size)) {
    return false;
  }
  const auto* first = reinterpret_cast<const Chunk*>(firstChunk_.start);
  for (const Chunk* other = first->next; other != first; other = other->next) {
    if (addressOf(other) == chunk.start) {
      checkedChunk_ = chunk;
      return true;
    }
  }
  return false;
}

void EngineMemory::snapshotFrames(std::uintptr_t lowest, std::uintptr_t end) noexcept {
  constexpr std::size_t kSlot = sizeof(zval);
  const std::size_t size = std::min(end - lowest, snapshotBytes_.size()) / kSlot * kSlot;
  snapshot_ = {end - size, size};
  if (isDirect(snapshot_.start, size)) {
    // From the top down, since the highest frames are the first to change.
    for (std::size_t offset = size; offset > 0;) {
      offset -= kSlot;
      std::memcpy(&snapshotBytes_[offset], reinterpret_cast<const void*>(snapshot_.start + offset),
                  kSlot);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }
  } else if (!guarded_.read(snapshotBytes_.data(), snapshot_.start, size)) {
    snapshot_ = {};
  }
}

const zend_execute_data* EngineMemory::copyFrame(std::uintptr_t address) noexcept {
  constexpr std::uintptr_t kSmallestPage = 4096;
  if (!window_.holds(address, sizeof(zend_execute_data))) {
    // Callers lie just below, so one system call serves several frames.
    const std::uintptr_t below =
        std::min(address % kSmallestPage, windowBytes_.size() - sizeof(zend_execute_data));
    window_ = {address - below, below + sizeof(zend_execute_data)};
    if (!guarded_.read(windowBytes_.data(), window_.start, window_.size)) {
      window_ = {};
      return nullptr;
    }
  }
  return reinterpret_cast<const zend_execute_data*>(&windowBytes_[address - window_.start]);
}

}  // namespace hotframe::php
