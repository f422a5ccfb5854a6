#include "agent/php/memory/php_heap.h"

#include <algorithm>
#include <cstring>
#include <functional>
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
  return head.hasChunkAt(addressOf(&head) & ~(kChunkSize - 1)) &&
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

std::uint32_t printOf(std::uintptr_t block, std::size_t size) noexcept {
  constexpr std::size_t kProbe = 64;
  constexpr std::uint32_t kMostReferences = 1 << 20;
  const auto* bytes = reinterpret_cast<const char*>(block);
  const auto digest = [](std::string_view part) { return std::hash<std::string_view>()(part); };
  zend_refcounted head;
  std::memcpy(&head, bytes, sizeof head);
  // A free slot begins with a pointer instead.
  const bool isCounted = GC_REFCOUNT(&head) - 1 < kMostReferences && GC_TYPE(&head) >= IS_STRING &&
                         GC_TYPE(&head) <= IS_REFERENCE;
  const auto* string = reinterpret_cast<const zend_string*>(block);
  std::size_t print = 0;
  if (isCounted && GC_TYPE(&head) == IS_STRING && size > _ZSTR_HEADER_SIZE &&
      string->len < size - _ZSTR_HEADER_SIZE) {
    const std::string_view text = view(string);
    print = text.size() + 3 * digest(text.substr(0, kProbe)) +
            digest(text.substr(text.size() - std::min(text.size(), kProbe)));
  } else if (size > ZEND_MM_MAX_SMALL_SIZE) {
    // Most are arrays. Their index comes first and changes, and their second half may be empty.
    print = digest({bytes + size / 4, kProbe});
  } else {
    const std::size_t skipped = isCounted ? sizeof head : 0;
    print = digest({bytes + skipped, std::min(size, kProbe) - skipped}) +
            (isCounted ? GC_TYPE(&head) : 0);
  }
  return static_cast<std::uint32_t>(print) | 1;
}

}  // namespace hotframe::php
