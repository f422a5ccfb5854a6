// What the agent knows of PHP's allocator beyond its API, and the check that this is so.
#pragma once

#include "agent/php/engine.h"

namespace hotframe::php {

inline constexpr std::size_t kChunkSize = ZEND_MM_CHUNK_SIZE;

// The first fields of the private zend_mm_heap. Later ones have moved even in patch releases.
struct HeapHead {
  int usesHandlers;
  const zend_mm_storage* storage;
  std::size_t size;
  std::size_t peak;

  zend_mm_heap* heap() noexcept { return reinterpret_cast<zend_mm_heap*>(this); }
  bool isInUse() noexcept { return zend_mm_get_heap() == heap(); }
  // Of a huge block, which must be alive, or at any other address in a chunk that is mapped.
  std::size_t sizeAt(std::uintptr_t address) noexcept;
  // Of a mapping that has a chunk's size, and may be a huge block.
  bool hasChunkAt(std::uintptr_t address) noexcept {
    return *reinterpret_cast<zend_mm_heap* const*>(address) == heap();
  }
};

struct FoundHeap {
  HeapHead* head = nullptr;
  const char* problem = nullptr;  // if there is no head
  bool isSurprise = false;        // and not the user's own choice
};

// The calling thread's, while the agent has no hooks on it.
FoundHeap findHeap() noexcept;

}  // namespace hotframe::php
