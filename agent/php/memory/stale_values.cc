#include "agent/php/memory/stale_values.h"

#include <algorithm>

namespace hotframe::php {
namespace {

// The type with its flags, which few words that are no value match. A frame's $this has more above.
std::uint32_t kindOf(const zval& slot) { return Z_TYPE_INFO(slot) & 0xffff; }

}  // namespace

template <typename T>
const T* StaleValues::inHeap(const T* first, std::size_t count) noexcept {
  const std::size_t offset = addressOf(first) % kChunkSize;
  const bool fits = offset >= ZEND_MM_PAGE_SIZE && offset % alignof(T) == 0 &&
                    count <= (kChunkSize - offset) / sizeof(T);
  return fits && isChunk(addressOf(first) - offset) ? first : nullptr;
}

bool StaleValues::isChunk(std::uintptr_t address) noexcept {
  const std::span known = std::span(chunks_).first(knownChunks_);
  if (const auto found = std::ranges::find(known, address, &Chunk::address); found != known.end()) {
    return found->isInHeap;
  }
  if (knownChunks_ == chunks_.size()) {
    return false;
  }
  chunks_[knownChunks_] = {address, memory_.isChunkOfHeap(address)};
  return chunks_[knownChunks_++].isInHeap;
}

// As a fiber starts or ends, PHP allocates and frees while the page is null or another fiber's.
std::span<const zval> StaleValues::stack(std::size_t most) noexcept {
  const std::uintptr_t start = addressOf(EG(vm_stack)) + ZEND_VM_STACK_HEADER_SLOTS * sizeof(zval);
  const std::size_t count = std::min((addressOf(EG(vm_stack_top)) - start) / sizeof(zval), most);
  const zval* slots = inHeap(reinterpret_cast<const zval*>(start), count);
  return {slots, slots != nullptr ? count : 0};
}

const zval& StaleValues::behindReference(const zval& slot) noexcept {
  const zend_reference* reference = kindOf(slot) == IS_REFERENCE_EX ? inHeap(Z_REF(slot)) : nullptr;
  return reference != nullptr ? reference->val : slot;
}

std::optional<std::uint64_t> StaleValues::extentOf(const zval& value) noexcept {
  const std::uint32_t kind = kindOf(value);
  if (const auto* array = kind == IS_ARRAY_EX ? inHeap(Z_ARR(value)) : nullptr) {
    return array->nNumOfElements + array->nInternalPointer;
  }
  if (const auto* text = kind == IS_STRING_EX ? inHeap(Z_STR(value)) : nullptr) {
    return text->len;
  }
  // This is how a foreach marks its iterator.
  if (kind == IS_OBJECT_EX && Z_FE_ITER(value) == UINT32_MAX) {
    const auto* iterator = inHeap(reinterpret_cast<const zend_object_iterator*>(Z_OBJ(value)));
    return iterator != nullptr ? std::optional(iterator->index) : std::nullopt;
  }
  const auto* resource = kind == IS_RESOURCE_EX ? inHeap(Z_RES(value)) : nullptr;
  const auto* stream = resource != nullptr && resource->type == php_file_le_stream()
                           ? inHeap(static_cast<const php_stream*>(resource->ptr))
                           : nullptr;
  return stream != nullptr ? std::optional(stream->position) : std::nullopt;
}

StaleValues::Members StaleValues::membersOf(const zval& value, std::size_t most) noexcept {
  if (kindOf(value) == IS_ARRAY_EX) {
    return elementsOf(Z_ARR(value), most);
  }
  const zend_object* object = kindOf(value) == IS_OBJECT_EX ? inHeap(Z_OBJ(value)) : nullptr;
  if (object == nullptr) {
    return {};
  }
  // Its class may be outside the heap, so the size of its block tells how many it has declared.
  constexpr std::size_t kHead = offsetof(zend_object, properties_table);
  const std::size_t count =
      std::min((std::max(head_.sizeAt(addressOf(object)), kHead) - kHead) / sizeof(zval), most);
  const zval* first = count > 0 ? inHeap(&object->properties_table[0], count) : nullptr;
  return first != nullptr ? Members{{first, count}} : elementsOf(object->properties, most);
}

StaleValues::Members StaleValues::elementsOf(const zend_array* address, std::size_t most) noexcept {
  const zend_array* array = inHeap(address);
  if (array == nullptr || array->nNumUsed - 1 >= most) {
    return {};
  }
  const std::size_t stride = PHP_VERSION_ID >= 80200 && HT_IS_PACKED(array) ? 1 : 2;
  const std::size_t count = stride * array->nNumUsed;
  const zval* first = inHeap(reinterpret_cast<const zval*>(array->arData), count);
  return {{first, first != nullptr ? count : 0}, stride};
}

}  // namespace hotframe::php
