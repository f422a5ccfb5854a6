// Looks into PHP values that may have been freed, or may never have been values. It reads only the
// heap's chunks, so the worst outcome is a meaningless answer. For one look by the PHP thread.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "agent/php/engine_memory.h"
#include "agent/php/memory/php_heap.h"

namespace hotframe::php {

class StaleValues {
 public:
  struct Members {
    std::span<const zval> slots;
    std::size_t stride = 1;  // a hash table has a key after each
  };

  StaleValues(EngineMemory& memory, HeapHead& head) noexcept : memory_(memory), head_(head) {}

  // From the outermost frame on, with the heads of the frames.
  std::span<const zval> stack(std::size_t most) noexcept;
  const zval& behindReference(const zval& slot) noexcept;
  // The size of an array or a string, or the position of an iterator or a file.
  std::optional<std::uint64_t> extentOf(const zval& value) noexcept;
  // An object's first properties, or the elements of an array that has no more than `most`.
  Members membersOf(const zval& value, std::size_t most) noexcept;

 private:
  struct Chunk {
    std::uintptr_t address;
    bool isInHeap;
  };

  // Null unless all of them are in one chunk.
  template <typename T>
  const T* inHeap(const T* first, std::size_t count = 1) noexcept;
  bool isChunk(std::uintptr_t address) noexcept;
  Members elementsOf(const zend_array* address, std::size_t most) noexcept;

  EngineMemory& memory_;
  HeapHead& head_;
  // Each costs a walk over all of the heap's chunks, so no more are looked up.
  std::array<Chunk, 16> chunks_{};
  std::size_t knownChunks_ = 0;
};

}  // namespace hotframe::php
