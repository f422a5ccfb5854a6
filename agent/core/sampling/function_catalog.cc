#include "agent/core/sampling/function_catalog.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <atomic>

namespace hotframe::agent {
namespace {

std::uint64_t hashOf(std::string_view first, std::string_view second, std::uint64_t seed) {
  return XXH3_64bits_withSeed(second.data(), second.size(),
                              XXH3_64bits_withSeed(first.data(), first.size(), seed));
}

}  // namespace

// The class is part of the name.
std::uint64_t digestOf(const FunctionText& function) noexcept {
  const std::uint64_t place =
      std::uint64_t{function.firstLine} << 8 | static_cast<std::uint8_t>(function.kind);
  return hashOf(function.name, function.file, XXH3_64bits(&place, sizeof place));
}

FunctionId FunctionCatalog::idOf(const FunctionText& function) noexcept {
  const std::uint64_t digest = digestOf(function);
  if (const std::uint16_t known = ids_.find(digest); known != 0) {
    return FunctionId{known};
  }
  const std::size_t offset = texts().size();
  const std::size_t mostBytes = function.name.size() + sizeof(ring::HomeSizes) +
                                function.className.size() + function.file.size();
  if (ids_.size() == ring::Functions::kMost || offset + mostBytes > ring::Functions::kTextBytes) {
    return FunctionId::kNone;
  }

  const std::uint16_t id = ids_.add(digest);
  char* end = storage_.texts.data() + offset;
  const auto append = [&end](std::string_view text) { end += text.copy(end, text.size()); };
  std::uint16_t& home = homeSlot(function);
  std::size_t shared = 0;
  if (home == 0) {
    home = id;
    const ring::HomeSizes sizes{static_cast<std::uint16_t>(function.className.size()),
                                static_cast<std::uint16_t>(function.file.size())};
    std::ranges::for_each(
        std::array{function.name, ring::bytesOf(sizes), function.className, function.file}, append);
  } else {
    const std::string_view homeName = ring::textsOfHome(storage_.entries[home - 1], texts())[0];
    shared = std::ranges::mismatch(function.name, homeName).in1 - function.name.begin();
    append(function.name.substr(shared));
  }
  storage_.entries[id - 1] = {.offset = static_cast<std::uint32_t>(offset),
                              .firstLine = function.firstLine,
                              .home = home,
                              .sharedSize = static_cast<std::uint16_t>(shared),
                              .ownSize = static_cast<std::uint16_t>(function.name.size() - shared),
                              .kind = static_cast<std::uint16_t>(function.kind)};
  std::atomic_ref(storage_.used.textBytes)
      .store(static_cast<std::uint32_t>(end - storage_.texts.data()), std::memory_order_relaxed);
  std::atomic_ref(storage_.used.count).store(id, std::memory_order_relaxed);
  return FunctionId{id};
}

// A home that loses its slot only costs room: the next function of its class becomes another.
std::uint16_t& FunctionCatalog::homeSlot(const FunctionText& function) noexcept {
  constexpr std::size_t kTries = 4;
  const std::uint64_t hash = hashOf(function.className, function.file, 0);
  for (std::size_t i = 0; i < kTries; ++i) {
    std::uint16_t& slot = homes_[(hash + i) % kHomeSlots];
    if (slot == 0) {
      return slot;
    }
    const auto [name, className, file] = ring::textsOfHome(storage_.entries[slot - 1], texts());
    if (className == function.className && file == function.file) {
      return slot;
    }
  }
  return homes_[hash % kHomeSlots] = 0;
}

void FunctionCatalog::clear() noexcept {
  ids_.clear();
  std::ranges::fill(homes_.all(), 0);
  std::atomic_ref(storage_.used.count).store(0, std::memory_order_relaxed);
  std::atomic_ref(storage_.used.textBytes).store(0, std::memory_order_relaxed);
  ++timesCleared_;
}

bool FunctionCatalog::crowded() const noexcept {
  return entries().size() > ring::Functions::kMost / 16 * 15 ||
         texts().size() > ring::Functions::kTextBytes / 8 * 7;
}

ring::Function FunctionCatalog::read(FunctionId id, std::string_view root) const {
  return ring::readFunction(entries(), texts(), static_cast<std::size_t>(id), root)
      .value_or(ring::Function{"[unresolved]"});
}

std::span<const ring::FunctionEntry> FunctionCatalog::entries() const noexcept {
  return {storage_.entries.data(),
          std::atomic_ref(storage_.used.count).load(std::memory_order_relaxed)};
}

std::string_view FunctionCatalog::texts() const noexcept {
  return {storage_.texts.data(),
          std::atomic_ref(storage_.used.textBytes).load(std::memory_order_relaxed)};
}

}  // namespace hotframe::agent
