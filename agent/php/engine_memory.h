// Reads the engine's memory at addresses that may be stale or torn. It reads directly where
// nothing can be unmapped under the reading thread, and through the kernel everywhere else.
#pragma once

#include <array>
#include <cstring>
#include <optional>

#include "agent/core/os/guarded_reader.h"
#include "agent/php/engine.h"
#include "agent/php/opcache_memory.h"

namespace hotframe::php {

class EngineMemory {
 public:
  enum class Reader {
    kPhpThread,  // may read every chunk of its heap
    kTicker,     // only the heap's first chunk, which stays for as long as requests run
    kCollector,  // not even that, since it also reads when the thread is about to end
  };

  struct Range {
    std::uintptr_t start = 0;
    std::size_t size = 0;

    bool holds(std::uintptr_t address, std::size_t length) const noexcept {
      return address - start < size && length <= size - (address - start);
    }
  };

  // On the PHP thread.
  EngineMemory(Reader reader, const OpcacheMemory& opcache, agent::GuardedReader guarded);

  // The PHP thread has run since the last read.
  void refresh() noexcept {
    checkedChunk_ = {};
    window_ = {};
    snapshot_ = {};
  }

  bool read(void* to, std::uintptr_t from, std::size_t size) noexcept {
    if (isDirect(from, size)) {
      std::memcpy(to, reinterpret_cast<const void*>(from), size);
      return true;
    }
    return guarded_.read(to, from, size);
  }

  template <typename T>
  std::optional<T> read(std::uintptr_t from) noexcept {
    T value;
    return read(&value, from, sizeof value) ? std::optional(value) : std::nullopt;
  }

  // Null if it would have to be copied.
  template <typename T>
  const T* inPlace(std::uintptr_t address) noexcept {
    return address % alignof(T) == 0 && isDirect(address, sizeof(T))
               ? reinterpret_cast<const T*>(address)
               : nullptr;
  }

  // Copies the frames just below `end` in one go. frame() gives those until the next refresh.
  void snapshotFrames(std::uintptr_t lowest, std::uintptr_t end) noexcept;

  // The value in place, or else in `copy`. Null if it cannot be read.
  template <typename T>
  const T* peek(std::uintptr_t address, T& copy) noexcept {
    if (isDirect(address, sizeof copy)) {
      return reinterpret_cast<const T*>(address);
    }
    return guarded_.read(&copy, address, sizeof copy) ? &copy : nullptr;
  }

  // The frame itself or a copy, which lasts until the next call. Null if it cannot be read.
  const zend_execute_data* frame(std::uintptr_t address) noexcept {
    if (address % alignof(zend_execute_data) != 0) {
      return nullptr;
    }
    if (snapshot_.holds(address, sizeof(zend_execute_data))) {
      return reinterpret_cast<const zend_execute_data*>(&snapshotBytes_[address - snapshot_.start]);
    }
    return isDirect(address, sizeof(zend_execute_data))
               ? reinterpret_cast<const zend_execute_data*>(address)
               : copyFrame(address);
  }

  // For the PHP thread. The address is that of its start.
  bool isChunkOfHeap(std::uintptr_t address) noexcept {
    return firstChunk_.holds(address, 1) || checkChunk(address, 1);
  }

  // False for what a request or an opcache restart frees.
  bool outlivesRequests(std::uintptr_t address) noexcept {
    return usesChunks_ && !isDirect(address, 1);
  }

  bool lastsUntilOpcacheRestarts(std::uintptr_t address) const noexcept {
    return opcache_.keepsUntilRestart(address);
  }

 private:
  bool isDirect(std::uintptr_t address, std::size_t size) noexcept {
    return firstChunk_.holds(address, size) ||
           Range{opcache_.start, opcache_.size}.holds(address, size) ||
           checkedChunk_.holds(address, size) || globals_.holds(address, size) ||
           checkChunk(address, size);
  }
  bool checkChunk(std::uintptr_t address, std::size_t size) noexcept;
  const zend_execute_data* copyFrame(std::uintptr_t address) noexcept;

  const bool usesChunks_;  // false with USE_ZEND_ALLOC=0, and for other threads
  Range firstChunk_;
  const OpcacheMemory opcache_;
  Range checkedChunk_;
  Range globals_;
  agent::GuardedReader guarded_;
  // A larger one takes longer to copy, and is torn more often.
  Range snapshot_;
  alignas(zend_execute_data) std::array<char, 1024> snapshotBytes_{};
  Range window_;
  alignas(zend_execute_data) std::array<char, 2048> windowBytes_{};
};

}  // namespace hotframe::php
