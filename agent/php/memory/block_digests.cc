#include "agent/php/memory/block_digests.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>

#include "agent/core/os/word_digest.h"
#include "agent/php/engine.h"
#include "agent/php/unset_bytes.h"

namespace hotframe::php {
namespace {

constexpr std::size_t kProbeBytes = 64;
// A free slot begins with a pointer to the next, and from PHP 8.4 on it also ends with one.
constexpr std::size_t kFreeHeadBytes = sizeof(void*);
constexpr std::size_t kFreeTailBytes = PHP_VERSION_ID >= 80400 ? sizeof(void*) : 0;

// Zeros if the block ends before it does.
template <typename T>
T valueIn(std::string_view block, std::size_t offset = 0) {
  T value{};
  if (offset + sizeof value <= block.size()) {
    std::memcpy(&value, block.data() + offset, sizeof value);
  }
  return mayBeUnset(value);
}

std::uint64_t digestOfPart(std::string_view bytes, std::size_t from, std::size_t most) {
  return mayBeUnset(
      std::hash<std::string_view>()(bytes.substr(std::min(from, bytes.size()), most)));
}

std::uint32_t folded(std::initializer_list<std::uint64_t> words) {
  return static_cast<std::uint32_t>(agent::digestOfWords(words)) | 1;
}

// IS_UNDEF unless it begins like a value with a count of references.
int countedTypeOf(std::string_view block) {
  constexpr std::uint32_t kMostReferences = 1 << 20;
  const auto head = valueIn<zend_refcounted>(block);
  const int type = GC_TYPE(&head);
  return GC_REFCOUNT(&head) - 1 < kMostReferences && type >= IS_STRING && type <= IS_REFERENCE
             ? type
             : IS_UNDEF;
}

// An array's elements follow its index. That of a table has two numbers for each element that it
// has room for, and that of a list has two in all.
using IndexPair = std::array<std::uint32_t, 2>;

std::size_t roomOfTableIn(std::string_view block) {
  constexpr std::size_t kBytesOfEach = sizeof(Bucket) + sizeof(IndexPair);
  const std::size_t room = std::bit_floor(block.size() / kBytesOfEach);
  const std::size_t rounding = block.size() > ZEND_MM_MAX_SMALL_SIZE ? ZEND_MM_PAGE_SIZE : 1;
  const IndexPair first = valueIn<IndexPair>(block);
  const auto isInIndex = [&](std::uint32_t number) {
    return number == HT_INVALID_IDX || HT_HASH_TO_IDX(number) < room;
  };
  return room >= HT_MIN_SIZE && block.size() - room * kBytesOfEach < rounding &&
                 std::ranges::all_of(first, isInIndex) && first != IndexPair{}
             ? room
             : 0;
}

}  // namespace

std::uint32_t contentOf(std::uintptr_t block, std::size_t size) noexcept {
  const bool isSmall = size <= ZEND_MM_MAX_SMALL_SIZE;
  const std::string_view bytes(reinterpret_cast<const char*>(block),
                               size - (isSmall ? kFreeTailBytes : 0));
  // Only its length tells a string, since a freed one has lost its type.
  const auto length = valueIn<std::size_t>(bytes, offsetof(zend_string, len));
  if (length < size && _ZSTR_STRUCT_SIZE(length) <= size && _ZSTR_STRUCT_SIZE(length) > size / 2) {
    const std::string_view text = bytes.substr(_ZSTR_HEADER_SIZE, length);
    return folded({length, digestOfPart(text, 0, kProbeBytes),
                   digestOfPart(text, length - std::min(length, kProbeBytes), kProbeBytes)});
  }
  // Most large blocks are arrays. Their index comes first, and their second half may be empty.
  return folded({digestOfPart(bytes, isSmall ? kFreeHeadBytes : size / 4, 2 * kProbeBytes)});
}

std::uint32_t shapeOf(std::uintptr_t block, std::size_t size) noexcept {
  const std::string_view bytes(reinterpret_cast<const char*>(block), size);
  const auto wordAt = [&](std::size_t offset) { return valueIn<std::uintptr_t>(bytes, offset); };
  switch (countedTypeOf(bytes)) {
    case IS_STRING: {
      // A string that needs such a block has that much, however it grows.
      const std::size_t start = size / 2 - std::min(size / 2, _ZSTR_HEADER_SIZE);
      const std::size_t length = wordAt(offsetof(zend_string, len));
      return folded({IS_STRING, digestOfPart(bytes, _ZSTR_HEADER_SIZE,
                                             std::min({start, length, kProbeBytes}))});
    }
    case IS_ARRAY:
      return folded({IS_ARRAY, wordAt(offsetof(zend_array, arData))});
    case IS_OBJECT:
      return folded({IS_OBJECT, valueIn<std::uint32_t>(bytes, offsetof(zend_object, handle)),
                     wordAt(offsetof(zend_object, ce))});
    case IS_REFERENCE:
      return folded({IS_REFERENCE});
    default:
      break;
  }
  if (const std::size_t room = roomOfTableIn(bytes); room > 0) {
    return folded({room, wordAt(room * sizeof(IndexPair) + offsetof(Bucket, h))});
  }
  if (valueIn<IndexPair>(bytes) == IndexPair{HT_INVALID_IDX, HT_INVALID_IDX}) {
    const auto first = valueIn<zval>(bytes, sizeof(IndexPair));
    return folded({Z_TYPE(first), Z_REFCOUNTED(first) ? addressOf(Z_COUNTED(first)) : 0});
  }
  return folded({wordAt(0), wordAt(0) != 0 ? 0 : contentOf(block, size)});
}

}  // namespace hotframe::php
