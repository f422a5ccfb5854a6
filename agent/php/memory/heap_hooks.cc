#include "agent/php/memory/heap_hooks.h"

#include <algorithm>
#include <array>
#include <utility>

#include "agent/core/os/clock.h"
#include "agent/core/os/kept_errno.h"
#include "agent/php/frameworks/signs.h"
#include "agent/php/memory/heap_mappings.h"
#include "agent/php/memory/heap_users.h"
#include "agent/php/memory/heap_watch.h"
#include "agent/php/request_life.h"
#include "agent/php/vm_position.h"

#if !ZEND_DEBUG
// The handlers run millions of times a second, so they call these without the jump through the PLT.
#ifndef __clang__
extern "C" {
[[gnu::noplt]] decltype(_zend_mm_alloc) _zend_mm_alloc;
[[gnu::noplt]] decltype(_zend_mm_free) _zend_mm_free;
[[gnu::noplt]] decltype(_zend_mm_realloc) _zend_mm_realloc;
}
#endif
#endif

namespace hotframe::php {
namespace {

using Blocks = agent::HeapProfile::Blocks;

struct Hooked {
  HeapHead* head;
  const std::uint16_t* slots;
  std::int64_t bytesLeft;
  std::uint64_t resizes;
  HeapWatch* watch;  // null once unhooked
};
#ifdef ZTS
// Without the call that finds it, the handlers take half the time. The library needs this model
// anyway, for agent_thread.cc.
#ifdef __GLIBC__
[[gnu::tls_model("initial-exec")]]
#endif
thread_local Hooked hooked;
#else
Hooked hooked;
#endif

std::array<std::uint16_t, Blocks::kSlots> noSlots;

[[gnu::always_inline]] inline bool mayBeKept(const void* block) {
  return hooked.slots[Blocks::slotOf(addressOf(block))] != 0;
}

[[gnu::always_inline]] inline bool isDrawn(std::size_t bytes) {
  std::uint64_t left = 0;
  const bool drawn =
      __builtin_sub_overflow(static_cast<std::uint64_t>(hooked.bytesLeft), bytes, &left);
  hooked.bytesLeft = static_cast<std::int64_t>(left);
  return drawn;
}

[[gnu::noinline]] void* allocateDrawn(std::size_t size, std::uintptr_t position) {
  hooked.bytesLeft = static_cast<std::int64_t>(hooked.bytesLeft + size);
  hooked.head->usesHandlers = 0;
  void* block = zend_mm_alloc(hooked.head->heap(), size);
  hooked.head->usesHandlers = 1;
  if (block != nullptr && hooked.watch != nullptr) {
    hooked.bytesLeft -= static_cast<std::int64_t>(size);
    hooked.watch->onDrawn(addressOf(block), size, position);
  }
  return block;
}

// At the limit PHP first gathers its free pages, but not while it has handlers. So they are off
// inside it.
void* allocate(std::size_t size) {
  if (isDrawn(size)) [[unlikely]] {
    return allocateDrawn(size, positionInRegister());
  }
  HeapHead* const head = hooked.head;
  head->usesHandlers = 0;
  void* block = zend_mm_alloc(head->heap(), size);
  head->usesHandlers = 1;
  return block;
}

[[gnu::noinline]] void releaseKept(void* block) {
  hooked.watch->onFreed(addressOf(block));
  zend_mm_free(hooked.head->heap(), block);
}

void release(void* block) {
  if (mayBeKept(block)) [[unlikely]] {
    releaseKept(block);
  } else {
    zend_mm_free(hooked.head->heap(), block);
  }
}

struct Resize {
  void* old;
  std::size_t heapBefore;
  std::uintptr_t position;
  bool isKept;
};

[[gnu::noinline]] void* afterResize(void* block, const Resize& resize) {
  if (block == nullptr || hooked.watch == nullptr) {
    return block;
  }
  const std::size_t after = hooked.head->sizeAt(addressOf(block));
  const std::size_t before = after + resize.heapBefore - hooked.head->size;
  // The storage has seen to huge blocks, and to all that they hold.
  const std::size_t added = after > kChunkSize    ? 0
                            : before > kChunkSize ? after
                                                  : after - std::min(before, after);
  const bool isNew = block != resize.old && after <= kChunkSize && !hooked.watch->followsMoves();
  if (isDrawn(isNew ? after : added) || resize.isKept) {
    hooked.watch->onResized({addressOf(block), after, added, isNew}, resize.position);
  }
  return block;
}

void* resize(void* old, std::size_t size) {
  const std::uintptr_t position = positionInRegister();
  HeapHead* const head = hooked.head;
  const bool isKept = mayBeKept(old) && hooked.watch->beforeResize(addressOf(old), size);
  const std::size_t heapBefore = head->size;
  ++hooked.resizes;
  head->usesHandlers = 0;
  void* block = zend_mm_realloc(head->heap(), old, size);
  head->usesHandlers = 1;
  return block == old && head->size <= heapBefore && !isKept
             ? block
             : afterResize(block, {old, heapBefore, position, isKept});
}

bool handlersAreOurs();

// These three stand in for the handlers, or for none, until the first of them is called. Returns
// whether the others are on after the tick.
bool takeTick() {
  if (hooked.watch == nullptr || !handlersAreOurs()) {
    return false;
  }
  const agent::KeptErrno kept;
  hooked.head->usesHandlers = 0;
  hooked.watch->restoreHandlers();
  currentThread().memory().onTick();
  return hooked.head->usesHandlers != 0;
}

void* allocateAtTick(std::size_t size) {
  return takeTick() ? allocate(size) : zend_mm_alloc(hooked.head->heap(), size);
}

void releaseAtTick(void* block) {
  takeTick() ? release(block) : zend_mm_free(hooked.head->heap(), block);
}

void* resizeAtTick(void* old, std::size_t size) {
  return takeTick() ? resize(old, size) : zend_mm_realloc(hooked.head->heap(), old, size);
}

bool handlersAreOurs() {
#if ZEND_DEBUG
  return false;
#else
  void* (*theirAllocate)(std::size_t) = nullptr;
  void (*theirRelease)(void*) = nullptr;
  void* (*theirResize)(void*, std::size_t) = nullptr;
  zend_mm_get_custom_handlers(hooked.head->heap(), &theirAllocate, &theirRelease, &theirResize);
  return theirAllocate == allocate || theirAllocate == allocateAtTick;
#endif
}

bool mayAddHandlers() {
  return hooked.head->isInUse() && (hooked.head->usesHandlers == 0 || handlersAreOurs());
}

void* mapForHeap(zend_mm_storage* /*storage*/, std::size_t size, std::size_t alignment) {
  void* memory = mapAsPhpDoes(size, alignment);
  if (memory != nullptr && hooked.watch != nullptr) {
    hooked.watch->onMapped(addressOf(memory), size);
  }
  return memory;
}

void unmapForHeap(zend_mm_storage* /*storage*/, void* memory, std::size_t size) {
  if (hooked.watch != nullptr) {
    hooked.watch->beforeUnmap(addressOf(memory));
  }
  unmapAsPhpDoes(memory, size);
}

bool resizeForHeap(zend_mm_storage* /*storage*/, void* memory, std::size_t before,
                   std::size_t after) {
  const bool resized = resizeAsPhpDoes(memory, before, after);
  if (resized && hooked.watch != nullptr) {
    hooked.watch->onRemapped(addressOf(memory), before, after);
  }
  return resized;
}

constexpr zend_mm_storage kStorage{{mapForHeap, unmapForHeap, resizeForHeap, resizeForHeap},
                                   nullptr};

// It may leave by longjmp, and may run PHP code that removes the handlers.
template <int Use>
void hideHandlersFrom(std::string_view builtIn) {
  static zif_handler plain;
  wrapBuiltIn(
      builtIn,
      [](INTERNAL_FUNCTION_PARAMETERS) {
        const bool wereOn = handlersAreOn();
        removeHandlers();
        plain(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        if (hooked.watch != nullptr && hooked.watch->hasAllocatorToItself() && wereOn) {
          hooked.watch->restoreHandlers();
        }
      },
      plain);
}

}  // namespace

std::int64_t& bytesBeforeSample() noexcept { return hooked.bytesLeft; }

std::uint64_t takeCountOfResizes() noexcept { return std::exchange(hooked.resizes, 0); }

void hookHeap(HeapHead& head, HeapWatch& watch, const std::uint16_t* slots) noexcept {
  hooked.head = &head;
  hooked.slots = slots;
  hooked.watch = &watch;
  head.storage = &kStorage;
}

// An extension that has put its hooks on top of ours goes on calling them.
void unhookHeap() noexcept {
  if (hooked.head != nullptr) {
    removeHandlers();
    hooked.head->storage = hooked.head->storage == &kStorage ? nullptr : hooked.head->storage;
    hooked.slots = noSlots.data();
    hooked.watch = nullptr;
  }
}

bool storageIsOurs() noexcept { return hooked.head->storage == &kStorage; }

bool addHandlers() noexcept {
  if (!mayAddHandlers()) {
    return false;
  }
#if !ZEND_DEBUG
  zend_mm_set_custom_handlers(hooked.head->heap(), allocate, release, resize);
#endif
  return true;
}

void removeHandlers() noexcept {
  if (handlersAreOn()) {
    hooked.head->usesHandlers = 0;
  }
}

bool handlersAreOn() noexcept {
  return hooked.head != nullptr && hooked.head->usesHandlers != 0 && handlersAreOurs();
}

double timeWayThroughHandlers() noexcept {
  // This also undoes tickAtNextAllocation().
  if (!handlersAreOn() || !addHandlers()) {
    return 0;
  }
  const auto timeFrees = [](int usesHandlers) {
    constexpr int kTries = 3;
    constexpr int kFrees = 128;
    hooked.head->usesHandlers = usesHandlers;
    agent::Nanos least = agent::Nanos::max();
    for (int attempt = 0; attempt < kTries; ++attempt) {
      const agent::Instant start = agent::Clock::now();
      for (int count = 0; count < kFrees; ++count) {
        efree(nullptr);
      }
      least = std::min(least, agent::Clock::now() - start);
    }
    return static_cast<double>(least.count()) / kFrees;
  };
  const std::uint16_t* const slots = std::exchange(hooked.slots, noSlots.data());
  const double plain = timeFrees(0);
  const double added = timeFrees(1) - plain;
  hooked.slots = slots;
  return std::max(added, 0.0);
}

void tickAtNextAllocation() noexcept {
#if !ZEND_DEBUG
  if (hooked.watch != nullptr && hooked.watch->hadAllocatorToItself() && mayAddHandlers()) {
    zend_mm_set_custom_handlers(hooked.head->heap(), allocateAtTick, releaseAtTick, resizeAtTick);
  }
#endif
}

void hideHandlers() noexcept {
  hooked.head = nullptr;  // an Apache reload has made another
  hideHandlersFrom<0>("gc_mem_caches");
  hideHandlersFrom<1>("phpinfo");
  // It would take a block of PHP's for one of malloc's.
  hideHandlersFrom<2>("ffi::free");
  hideHandlersFrom<3>("dl");
  trustFfi(loadedModule("ffi") != nullptr);
}

}  // namespace hotframe::php
