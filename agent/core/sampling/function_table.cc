#include "agent/core/sampling/function_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace hotframe::agent {

FunctionDigest FunctionDigest::of(const FunctionText& function) noexcept {
  // The class is part of the name.
  const std::uint64_t seed =
      std::uint64_t{function.firstLine} << 8 | static_cast<std::uint8_t>(function.kind);
  const XXH128_hash_t name =
      XXH3_128bits_withSeed(function.name.data(), function.name.size(), seed);
  const XXH128_hash_t file =
      XXH3_128bits_withSeed(function.file.data(), function.file.size(), name.low64);
  return {file.low64, file.high64 ^ name.high64};
}

FunctionTable::Slot& FunctionTable::slotFor(FunctionDigest digest) const noexcept {
  for (std::size_t index = digest.low;; ++index) {
    Slot& slot = slots_[index % kSlots];
    if (slot.id == FunctionId::kNone || slot.digest == digest) {
      return slot;
    }
  }
}

FunctionId FunctionTable::add(FunctionDigest digest, std::size_t textBytes) noexcept {
  textBytes_ += textBytes;
  const auto id = static_cast<FunctionId>(++count_);
  slotFor(digest) = {digest, id};
  return id;
}

void FunctionTable::clear() noexcept {
  std::ranges::fill(slots_.all(), Slot{});
  count_ = 0;
  textBytes_ = 0;
}

}  // namespace hotframe::agent
