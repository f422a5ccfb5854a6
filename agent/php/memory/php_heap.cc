#include "agent/php/memory/php_heap.h"

#include <utility>

namespace hotframe::php {
namespace {

// Each field is changed for a moment, and PHP's own functions must see that change.
bool isLaidOutAsExpected(HeapHead& head) {
  const auto follows = [](auto& field, auto other, const auto& ask) {
    if (ask() != field) {
      return false;
    }
    const auto before = std::exchange(field, other);
    const bool followed = ask() == other;
    field = before;
    return followed;
  };
  static constexpr zend_mm_storage kOther{};
  // In the first page of a chunk, which is therefore safe to read.
  return addressOf(&head) % kChunkSize < ZEND_MM_PAGE_SIZE &&
         head.hasChunkAt(addressOf(&head) & ~(kChunkSize - 1)) &&
         follows(head.size, head.size + 1, [] { return zend_memory_usage(false); }) &&
         follows(head.peak, head.peak + 1, [] { return zend_memory_peak_usage(false); }) &&
         follows(head.storage, &kOther, [&] { return zend_mm_get_storage(head.heap()); }) &&
         follows(head.usesHandlers, 1, [] { return is_zend_mm() ? 0 : 1; });
}

}  // namespace

// PHP answers 0 while there are handlers.
std::size_t HeapHead::sizeAt(std::uintptr_t address) noexcept {
  const int before = std::exchange(usesHandlers, 0);
  const std::size_t bytes = zend_mm_block_size(heap(), reinterpret_cast<void*>(address));
  usesHandlers = before;
  return bytes;
}

FoundHeap findHeap() noexcept {
  if (ZEND_DEBUG) {
    return {.problem = "this is a debug build of PHP"};
  }
  if (!is_zend_mm()) {
    return {.problem = "USE_ZEND_ALLOC=0 or another extension has replaced PHP's allocator"};
  }
  auto& head = *reinterpret_cast<HeapHead*>(zend_mm_get_heap());
  if (!isLaidOutAsExpected(head)) {
    return {.problem = "PHP's heap is not laid out as this release of hotframe expects",
            .isSurprise = true};
  }
  if (head.storage != nullptr) {
    return {.problem = "another extension provides the memory of PHP's heap", .isSurprise = true};
  }
  return {&head};
}

}  // namespace hotframe::php
