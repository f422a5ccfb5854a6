#include "agent/php/memory/stack_numbers.h"

#include <algorithm>
#include <utility>

namespace hotframe::php {
namespace {

std::uint64_t placeOfStream(EngineMemory& memory, const zend_resource* address) {
  const auto* resource = memory.inPlace<zend_resource>(addressOf(address));
  const auto* stream = resource != nullptr && resource->type == php_file_le_stream()
                           ? memory.inPlace<php_stream>(addressOf(resource->ptr))
                           : nullptr;
  return stream != nullptr ? stream->position : 0;
}

std::uint64_t numberIn(EngineMemory& memory, const zval& slot) {
  switch (Z_TYPE(slot)) {
    case IS_LONG:
      // A larger one may be the time, whose pace watching does not change.
      return std::in_range<std::uint32_t>(Z_LVAL(slot)) ? Z_LVAL(slot) : 0;
    case IS_ARRAY:
      return Z_FE_POS(slot);
    case IS_OBJECT: {
      // This is how a foreach marks its iterator.
      const auto* iterator = Z_FE_ITER(slot) == UINT32_MAX
                                 ? memory.inPlace<zend_object_iterator>(addressOf(Z_OBJ(slot)))
                                 : nullptr;
      return iterator != nullptr ? iterator->index : 0;
    }
    case IS_RESOURCE:
      return placeOfStream(memory, Z_RES(slot));
    default:
      return 0;
  }
}

}  // namespace

std::span<const std::uint32_t> readStackNumbers(EngineMemory& memory,
                                                std::span<std::uint32_t> room) noexcept {
  // As a fiber starts or ends, PHP allocates and frees while the page is null or another fiber's.
  const std::uintptr_t start = addressOf(EG(vm_stack)) + ZEND_VM_STACK_HEADER_SLOTS * sizeof(zval);
  const std::size_t count =
      std::min((addressOf(EG(vm_stack_top)) - start) / sizeof(zval), room.size());
  memory.refresh();
  const zval* slots = memory.inPlace<zval>(start);
  if (slots == nullptr || memory.inPlace<zval>(start + count * sizeof(zval)) == nullptr) {
    return {};
  }
  std::transform(slots, slots + count, room.begin(), [&](const zval& slot) {
    return static_cast<std::uint32_t>(numberIn(memory, slot));
  });
  return room.first(count);
}

}  // namespace hotframe::php
