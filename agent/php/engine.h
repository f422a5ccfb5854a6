// PHP's headers, and the few things that differ between the releases this builds for.
#pragma once

// clang-format off
#include <php.h>
#include <SAPI.h>
#include <php_ini.h>
#include <php_main.h>
#include <zend_closures.h>
#include <zend_generators.h>
// clang-format on

#include <cstdint>
#include <string_view>
#include <type_traits>

#if PHP_VERSION_ID < 80100
#error "hotframe needs PHP 8.1 or later"
#endif

#ifdef ZTS
ZEND_TSRMLS_CACHE_EXTERN()
#endif

namespace hotframe::php {

using InterruptFlag = decltype(zend_executor_globals::vm_interrupt);

inline void raise(InterruptFlag& flag) noexcept {
#if PHP_VERSION_ID >= 80200
  zend_atomic_bool_store_ex(&flag, true);
#else
  __atomic_store_n(&flag, true, __ATOMIC_SEQ_CST);
#endif
}

inline void lower(InterruptFlag& flag) noexcept {
#if PHP_VERSION_ID >= 80200
  zend_atomic_bool_store_ex(&flag, false);
#else
  __atomic_store_n(&flag, false, __ATOMIC_SEQ_CST);
#endif
}

inline bool isRaised(InterruptFlag& flag) noexcept {
#if PHP_VERSION_ID >= 80200
  return zend_atomic_bool_load_ex(&flag);
#else
  return __atomic_load_n(&flag, __ATOMIC_SEQ_CST);
#endif
}

// The calling thread's.
inline const zend_executor_globals& executorGlobals() noexcept {
#ifdef ZTS
  return *TSRMG_FAST_BULK_STATIC(executor_globals_offset, zend_executor_globals*);
#else
  return executor_globals;
#endif
}

inline std::string_view view(const zend_string* text) noexcept {
  return text == nullptr ? std::string_view() : std::string_view(ZSTR_VAL(text), ZSTR_LEN(text));
}

inline std::string_view view(const char* text) noexcept { return text == nullptr ? "" : text; }

inline std::uintptr_t addressOf(const void* pointer) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

// These are null if there is none of that name.
inline zend_module_entry* loadedModule(std::string_view name) noexcept {
  return static_cast<zend_module_entry*>(
      zend_hash_str_find_ptr(&module_registry, name.data(), name.size()));
}

inline zend_class_entry* builtInClass(std::string_view name) noexcept {
  return static_cast<zend_class_entry*>(
      zend_hash_str_find_ptr(CG(class_table), name.data(), name.size()));
}

// "function" or "class::method", in lower case.
inline zend_internal_function* builtInFunction(std::string_view name) noexcept {
  const HashTable* functions = CG(function_table);
  if (const std::size_t colons = name.find("::"); colons != name.npos) {
    const zend_class_entry* type = builtInClass(name.substr(0, colons));
    if (type == nullptr) {
      return nullptr;
    }
    functions = &type->function_table;
    name.remove_prefix(colons + 2);
  }
  return static_cast<zend_internal_function*>(
      zend_hash_str_find_ptr(functions, name.data(), name.size()));
}

inline zend_ini_entry* iniEntry(std::string_view name) noexcept {
  return static_cast<zend_ini_entry*>(
      zend_hash_str_find_ptr(EG(ini_directives), name.data(), name.size()));
}

// For a table of classes, functions or constants.
template <typename Entry, typename Take>
void forEachPointer(HashTable& table, const Take& take) {
  void* entry = nullptr;
  ZEND_HASH_FOREACH_PTR(&table, entry) { take(*static_cast<Entry*>(entry)); }
  ZEND_HASH_FOREACH_END();
}

template <typename Hook>
void installHook(Hook& slot, std::type_identity_t<Hook> ours, Hook& previous) noexcept {
  previous = slot;
  __atomic_store_n(&slot, ours, __ATOMIC_RELEASE);
}

template <typename Hook>
void removeHook(Hook& slot, std::type_identity_t<Hook> ours, Hook previous) noexcept {
  if (slot == ours) {
    slot = previous;
  }
}

// Any address will do. The processor fetches these lines together, where reads that depend on each
// other would wait for each in turn.
inline void prefetch(std::uintptr_t start, std::size_t size) noexcept {
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t offset = 0; offset < start % kCacheLine + size; offset += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(start + offset));
  }
}

// A word that the PHP thread may be writing at this moment.
template <typename T>
T loadRacy(const T& word) noexcept {
  return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
}

}  // namespace hotframe::php
