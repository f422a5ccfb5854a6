#include "agent/php/memory/heap_users.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "agent/php/engine.h"

// After PHP's own headers.
#include <zend_extensions.h>

namespace hotframe::php {
namespace {

bool ffiIsWrapped = false;

// The names of a library's symbols, each with a NUL after it.
std::string_view symbolsOf(void* library) {
  const link_map* map = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) {
    return {};
  }
  std::uintptr_t start = 0;
  std::size_t size = 0;
  for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    start = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : start;
    size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
  }
  // Not every loader relocates it.
  return {reinterpret_cast<const char*>(start < map->l_addr ? start + map->l_addr : start), size};
}

}  // namespace

void trustFfi(bool wrapped) noexcept { ffiIsWrapped = wrapped; }

void HeapUsers::inspect(void* library, std::string_view name) noexcept {
  constexpr std::array kOfAllocator{
      "zend_mm_set_custom_handlers", "zend_mm_get_heap", "zend_mm_set_heap",
      "zend_mem_block_size",         "is_zend_mm",       "is_zend_ptr"};
  const std::string_view symbols = symbolsOf(library);
  const auto imports = [&](const char* symbol) {
    return !symbols.empty() &&
           memmem(symbols.data(), symbols.size(), symbol, std::strlen(symbol) + 1) != nullptr;
  };
  if (name == "hotframe" || (name == "FFI" && ffiIsWrapped)) {
    return;
  }
  if (std::ranges::any_of(kOfAllocator, imports)) {
    allocator_[(name.empty() ? "?" : name).copy(allocator_.data(), allocator_.size() - 1)] = '\0';
  }
  readPeak_ = readPeak_ || imports("zend_memory_peak_usage");
}

bool HeapUsers::allocatorIsKnownToHaveNone() const noexcept {
  return modules_ == module_registry.nNumOfElements && allocator_.front() == '\0';
}

HeapUsers& HeapUsers::refreshed() noexcept {
  if (std::exchange(modules_, module_registry.nNumOfElements) == module_registry.nNumOfElements) {
    return *this;
  }
  allocator_ = {};
  readPeak_ = false;
  void* entry = nullptr;
  ZEND_HASH_FOREACH_PTR(&module_registry, entry) {
    const auto& module = *static_cast<const zend_module_entry*>(entry);
    inspect(module.handle, view(module.name));
  }
  ZEND_HASH_FOREACH_END();
  for (const zend_llist_element* next = zend_extensions.head; next != nullptr; next = next->next) {
    const auto& extension = *reinterpret_cast<const zend_extension*>(next->data);
    inspect(extension.handle, view(extension.name));
  }
  return *this;
}

}  // namespace hotframe::php
