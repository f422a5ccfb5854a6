#include "agent/php/frameworks/wordpress_hooks.h"

#include <algorithm>
#include <span>

#include "agent/php/frameworks/frameworks.h"
#include "agent/php/request_life.h"
#include "proto/cut_text.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

bool holdsObject(const Bucket& bucket, std::uintptr_t object) {
  return addressOf(Z_OBJ(bucket.val)) == object && Z_TYPE(bucket.val) == IS_OBJECT;
}

}  // namespace

// Actions run through this method too.
void wordpress::loadedHooks() noexcept {
  const auto* type = static_cast<const zend_class_entry*>(
      zend_hash_str_find_ptr(EG(class_table), ZEND_STRL("wp_hook")));
  const zval* table = zend_hash_str_find_ind(&EG(symbol_table), ZEND_STRL("wp_filter"));
  if (type != nullptr && table != nullptr && Z_ISREF_P(table)) {
    EngineWork& work = currentThread().engineWork();
    work.hookTable.store(addressOf(Z_REF_P(table)), std::memory_order_relaxed);
    work.hookRunner.store(
        addressOf(zend_hash_str_find_ptr(&type->function_table, ZEND_STRL("apply_filters"))),
        std::memory_order_relaxed);
  }
}

std::uintptr_t HookNamer::find(EngineMemory& memory, const zend_array& hooks,
                               std::uintptr_t hook) noexcept {
  const auto addressOfBucket = [&](std::size_t place) {
    return addressOf(hooks.arData) + place * sizeof(Bucket);
  };
  const std::size_t used = std::min<std::size_t>(hooks.nNumUsed, UINT16_MAX);
  std::uint16_t& last = lastPlaces_[(hook * 0x9e3779b97f4a7c15 >> 32) % lastPlaces_.size()];
  if (const auto bucket = last < used ? memory.read<Bucket>(addressOfBucket(last)) : std::nullopt;
      bucket && holdsObject(*bucket, hook)) {
    return addressOfBucket(last);
  }
  std::array<Bucket, 64> run;
  for (std::size_t start = 0; start < used; start += run.size()) {
    const std::size_t count = std::min(run.size(), used - start);
    if (!memory.read(run.data(), addressOfBucket(start), count * sizeof(Bucket))) {
      break;
    }
    for (std::size_t index = 0; index < count; ++index) {
      if (holdsObject(run[index], hook)) {
        last = static_cast<std::uint16_t>(start + index);
        return addressOfBucket(last);
      }
    }
  }
  return 0;
}

std::string_view HookNamer::name(EngineMemory& memory, std::uintptr_t table,
                                 std::uintptr_t hook) noexcept {
  const auto reference = table != 0 ? memory.read<zend_reference>(table) : std::nullopt;
  if (!reference || GC_TYPE(&*reference) != IS_REFERENCE || Z_TYPE(reference->val) != IS_ARRAY) {
    return {};
  }
  const auto hooks = memory.read<zend_array>(addressOf(Z_ARR(reference->val)));
  if (!hooks || GC_TYPE(&*hooks) != IS_ARRAY || (HT_FLAGS(&*hooks) & HASH_FLAG_PACKED) != 0) {
    return {};
  }
  const std::uintptr_t place = find(memory, *hooks, hook);
  const auto bucket = place != 0 ? memory.read<Bucket>(place) : std::nullopt;
  constexpr std::size_t kHeadBytes = offsetof(zend_string, val);
  zend_string key;
  if (!bucket || !memory.read(&key, addressOf(bucket->key), kHeadBytes) ||
      GC_TYPE(&key) != IS_STRING || key.len == 0) {
    return {};
  }
  std::array<char, kMaxNameBytes> bytes;
  if (key.len > bytes.size()) {
    return withPrefix(route::kName);
  }
  // The table may have let go of the key meanwhile, and other text have taken its memory.
  if (!memory.read(bytes.data(), addressOf(bucket->key) + kHeadBytes, key.len) ||
      zend_hash_func(bytes.data(), key.len) != bucket->h) {
    return {};
  }
  const std::string_view name(bytes.data(), key.len);
  // An interned one is spelt out in the program.
  return ZSTR_IS_INTERNED(&key) != 0 ? withPrefix(name) : shapeOf(name);
}

std::string_view HookNamer::shapeOf(std::string_view name) noexcept {
  try {
    std::string shape;
    route::appendPath(name, kMaxNameBytes, shape);
    const std::size_t digest = std::hash<std::string>{}(shape);
    const std::span known(digests_.data(), digestCount_);
    if (std::ranges::find(known, digest) != known.end()) {
      return withPrefix(shape);
    }
    if (digestCount_ < digests_.size()) {
      digests_[digestCount_++] = digest;
      return withPrefix(shape);
    }
  } catch (const std::bad_alloc&) {
    // It shares the name of the rest.
  }
  return withPrefix(route::kName);
}

std::string_view HookNamer::withPrefix(std::string_view name) noexcept {
  constexpr std::string_view kPrefix = "[hook] ";
  kPrefix.copy(text_.data(), kPrefix.size());
  return {
      text_.data(),
      kPrefix.size() + cutText(name, kMaxNameBytes).copy(&text_[kPrefix.size()], kMaxNameBytes)};
}

}  // namespace hotframe::php
