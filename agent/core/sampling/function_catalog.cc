#include "agent/core/sampling/function_catalog.h"

#include <algorithm>
#include <atomic>

#include "agent/core/os/word_digest.h"

namespace hotframe::agent {
namespace {

std::uint64_t hashOf(std::string_view first, std::string_view second, std::uint64_t seed) {
  const std::hash<std::string_view> hash;
  return digestOfWords({hash(first), hash(second), seed});
}

}  // namespace

// The class is part of the name.
std::uint64_t digestOf(const FunctionText& function) noexcept {
  const std::uint64_t place =
      std::uint64_t{function.firstLine} << 8 | static_cast<std::uint8_t>(function.kind);
  return hashOf(function.name, function.file, place);
}

FunctionId FunctionCatalog::idOf(const FunctionText& function) noexcept {
  const std::uint64_t digest = digestOf(function);
  if (const std::uint16_t known = ids_.find(digest); known != 0) {
    return FunctionId{known};
  }
  const std::size_t offset = texts().size();
  const std::size_t mostBytes = function.name.size() + sizeof(ring::HomeSizes) +
                                function.className.size() + function.file.size();
  if (ids_.size() == entries_.size() || offset + mostBytes > texts_.size()) {
    return FunctionId::kNone;
  }

  const std::uint16_t id = ids_.add(digest);
  char* end = texts_.data() + offset;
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
    const std::string_view homeName = ring::textsOfHome(entries_[home - 1], texts())[0];
    shared = std::ranges::mismatch(function.name, homeName).in1 - function.name.begin();
    append(function.name.substr(shared));
  }
  entries_[id - 1] = {.offset = static_cast<std::uint32_t>(offset),
                      .firstLine = function.firstLine,
                      .home = home,
                      .sharedSize = static_cast<std::uint16_t>(shared),
                      .ownSize = static_cast<std::uint16_t>(function.name.size() - shared),
                      .kind = static_cast<std::uint16_t>(function.kind)};
  std::atomic_ref(used_->textBytes)
      .store(static_cast<std::uint32_t>(end - texts_.data()), std::memory_order_relaxed);
  std::atomic_ref(used_->count).store(id, std::memory_order_relaxed);
  return FunctionId{id};
}

// The thread may start to overwrite the names of calls at any moment, so they are copied first.
FunctionId FunctionCatalog::idOfCall(std::uint32_t ticket) noexcept {
  if (calls_ == nullptr) {
    return FunctionId::kNone;
  }
  const std::uint32_t generation = ticket >> 16;
  const FunctionList names(calls_->names[generation % 2]);
  const std::size_t index = (ticket & 0xffff) - std::size_t{1};
  const std::span<const ring::FunctionEntry> all = names.entries();
  const ring::FunctionEntry entry = index < all.size() ? all[index] : ring::FunctionEntry{};
  const std::string_view bytes = names.texts();
  if (std::size_t{entry.home} - 1 >= all.size() || entry.offset > bytes.size()) {
    return FunctionId::kNone;
  }
  const auto [homeName, className, file] = ring::textsOfHome(all[entry.home - 1], bytes);
  std::array<char, wire::kMaxNameBytes + wire::kMaxValueBytes + 16> copy;
  std::size_t size = 0;
  const auto append = [&](std::string_view text) {
    return size += text.copy(copy.data() + size, copy.size() - size);
  };
  append(homeName.substr(0, entry.sharedSize));
  const std::size_t nameSize = append(bytes.substr(entry.offset, entry.ownSize));
  append(file);
  // On arm64 a plain load could overtake the copy.
  const std::uint32_t present = std::atomic_ref(calls_->open.generation).fetch_add(0);
  return static_cast<std::uint16_t>(present - generation) > 1
             ? FunctionId::kNone
             : idOf({.name = {copy.data(), nameSize},
                     .file = {copy.data() + nameSize, size - nameSize}});
}

// A home that loses its slot only costs room: the next function of its class becomes another.
std::uint16_t& FunctionCatalog::homeSlot(const FunctionText& function) noexcept {
  constexpr std::size_t kTries = 4;
  const std::uint64_t hash = hashOf(function.className, function.file, 0);
  for (std::size_t i = 0; i < kTries; ++i) {
    std::uint16_t& slot = homes_[(hash + i) & (homes_.size() - 1)];
    if (slot == 0) {
      return slot;
    }
    const auto [name, className, file] = ring::textsOfHome(entries_[slot - 1], texts());
    if (className == function.className && file == function.file) {
      return slot;
    }
  }
  return homes_[hash & (homes_.size() - 1)] = 0;
}

void FunctionCatalog::clear() noexcept {
  ids_.clear();
  std::ranges::fill(homes_, 0);
  std::atomic_ref(used_->count).store(0, std::memory_order_relaxed);
  std::atomic_ref(used_->textBytes).store(0, std::memory_order_relaxed);
  ++timesCleared_;
}

void FunctionCatalog::moveTo(const FunctionList& storage) noexcept {
  FunctionList::operator=(storage);
  clear();
}

bool FunctionCatalog::crowded() const noexcept {
  return entries().size() > entries_.size() / 16 * 15 || texts().size() > texts_.size() / 8 * 7;
}

bool FunctionList::isFullerThan(std::size_t parts, std::size_t whole) const noexcept {
  return entries().size() * whole > entries_.size() * parts ||
         texts().size() * whole > texts_.size() * parts;
}

ring::Function FunctionList::read(FunctionId id, std::string_view root) const {
  return ring::readFunction(entries(), texts(), static_cast<std::size_t>(id), root)
      .value_or(ring::Function{"[unresolved]"});
}

std::span<const ring::FunctionEntry> FunctionList::entries() const noexcept {
  return {entries_.data(), std::atomic_ref(used_->count).load(std::memory_order_relaxed)};
}

std::string_view FunctionList::texts() const noexcept {
  return {texts_.data(), std::atomic_ref(used_->textBytes).load(std::memory_order_relaxed)};
}

}  // namespace hotframe::agent
