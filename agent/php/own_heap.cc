// The extension's operator new and delete, which nothing outside it sees.
//
// glibc answers a thread's first malloc by reserving 64 MiB of address space for it, which counts
// against RLIMIT_AS. So the agent's threads never call malloc. They have a heap apart from that of
// PHP's threads, which therefore do not wait for a collector that has lost its core.

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <memory_resource>
#include <mutex>
#include <new>
#include <string_view>
#include <utility>

#include "agent/core/os/agent_thread.h"

namespace hotframe::php {
namespace {

// Unmapping a block interrupts every core that runs one of the process's threads.
constexpr std::size_t kLargestPooledBytes = std::size_t{64} << 10;
constexpr std::size_t kFirstChunksBytes = std::size_t{256} << 10;
constexpr std::size_t kLargestAlignment = 64;

class MappedMemory final : public std::pmr::memory_resource {
  // A page is aligned enough for every block.
  void* do_allocate(std::size_t size, std::size_t /*alignment*/) override {
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
      throw std::bad_alloc();
    }
    return memory;
  }
  void do_deallocate(void* memory, std::size_t size, std::size_t /*alignment*/) override {
    munmap(memory, size);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

// Small blocks have powers of two for sizes, and are kept for reuse. libstdc++'s own pools crash if
// memory runs out while they note a new chunk.
struct Heap {
  void* take(std::size_t size) {
    if (size > kLargestPooledBytes) {
      return pages.allocate(size);
    }
    void*& first = freed[std::countr_zero(size)];
    return first != nullptr ? std::exchange(first, *static_cast<void**>(first))
                            : chunks.allocate(size, std::min(size, kLargestAlignment));
  }

  void give(void* block, std::size_t size) noexcept {
    if (size > kLargestPooledBytes) {
      pages.deallocate(block, size);
    } else {
      *static_cast<void**>(block) = std::exchange(freed[std::countr_zero(size)], block);
    }
  }

  std::mutex mutex;
  MappedMemory pages;
  std::pmr::monotonic_buffer_resource chunks{kFirstChunksBytes, &pages};
  std::array<void*, std::bit_width(kLargestPooledBytes)> freed{};
};
using Heaps = std::array<Heap, 2>;

Heaps& heaps() {
  // Never destroyed, since the agent's threads can outlast a call of exit().
  alignas(Heaps) static std::array<std::byte, sizeof(Heaps)> storage;
  static Heaps* const instance = [] {
    // Registered before the agent's other fork handlers, so those can allocate.
    const auto unlock = [] { std::ranges::for_each(heaps(), [](Heap& h) { h.mutex.unlock(); }); };
    pthread_atfork([] { std::ranges::for_each(heaps(), [](Heap& h) { h.mutex.lock(); }); }, unlock,
                   unlock);
    return new (storage.data()) Heaps;
  }();
  return *instance;
}

// PHP's own switch for memory checkers, which see only into malloc.
bool memoryIsChecked() {
  static const bool checked = [] {
    const char* setting = std::getenv("USE_ZEND_ALLOC");
    return setting != nullptr && std::string_view(setting) == "0";
  }();
  return checked;
}

// Just before each block.
struct BlockHead {
  Heap* heap;
  std::size_t size;
};
constexpr std::align_val_t kUsualAlignment{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

std::size_t roomForHead(std::align_val_t alignment) {
  return std::max(static_cast<std::size_t>(alignment), sizeof(BlockHead));
}

void* allocateBlock(std::size_t size, std::align_val_t alignment) {
  const std::size_t offset = roomForHead(alignment);
  if (size > PTRDIFF_MAX) {
    throw std::bad_alloc();
  }
  if (memoryIsChecked()) {
    void* block = nullptr;
    return posix_memalign(&block, offset, size) == 0 ? block : throw std::bad_alloc();
  }
  const std::size_t whole =
      offset + size > kLargestPooledBytes ? offset + size : std::bit_ceil(offset + size);
  Heap& heap = heaps()[agent::AgentThread::isCurrent() ? 1 : 0];
  const std::lock_guard lock(heap.mutex);
  std::byte* block = static_cast<std::byte*>(heap.take(whole)) + offset;
  new (block - sizeof(BlockHead)) BlockHead{&heap, whole};
  return block;
}

void freeBlock(void* block, std::align_val_t alignment) noexcept {
  if (block == nullptr) {
    return;
  }
  if (memoryIsChecked()) {
    std::free(block);
    return;
  }
  const BlockHead head = static_cast<const BlockHead*>(block)[-1];
  const std::size_t offset = roomForHead(alignment);
  const std::lock_guard lock(head.heap->mutex);
  head.heap->give(static_cast<std::byte*>(block) - offset, head.size);
}

}  // namespace
}  // namespace hotframe::php

// The C++ runtime's other forms call these.
using hotframe::php::allocateBlock;
using hotframe::php::freeBlock;
using hotframe::php::kUsualAlignment;

void* operator new(std::size_t size) { return allocateBlock(size, kUsualAlignment); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocateBlock(size, alignment);
}
void operator delete(void* block) noexcept { freeBlock(block, kUsualAlignment); }
void operator delete(void* block, std::size_t /*size*/) noexcept {
  freeBlock(block, kUsualAlignment);
}
void operator delete(void* block, std::align_val_t alignment) noexcept {
  freeBlock(block, alignment);
}
void operator delete(void* block, std::size_t /*size*/, std::align_val_t alignment) noexcept {
  freeBlock(block, alignment);
}
