// The functions that one thread's samples or calls refer to, each once, in the memory of its ring.
// It never allocates after construction. For those of samples, adding and clearing need the lock of
// the thread's notes.
#pragma once

#include "agent/core/os/digest_index.h"
#include "agent/core/sampling/interpreter.h"
#include "proto/ring.h"

namespace hotframe::agent {

std::uint64_t digestOf(const FunctionText& function) noexcept;

// What can be read of a catalog without a lock.
class FunctionList {
 public:
  template <std::size_t kMost, std::size_t kTextBytes>
  explicit FunctionList(ring::FunctionsOf<kMost, kTextBytes>& storage)
      : used_(&storage.used), entries_(storage.entries), texts_(storage.texts) {}

  // In its number of functions or in their bytes.
  bool isFullerThan(std::size_t parts, std::size_t whole) const noexcept;
  // With its paths relative to `root`.
  ring::Function read(FunctionId id, std::string_view root) const;
  // An earlier function of the same class and file, or else itself.
  FunctionId homeOf(FunctionId id) const noexcept {
    return FunctionId{entries_[static_cast<std::size_t>(id) - 1].home};
  }
  std::span<const ring::FunctionEntry> entries() const noexcept;
  std::string_view texts() const noexcept;

 protected:
  ring::FunctionsUsed* used_;
  std::span<ring::FunctionEntry> entries_;
  std::span<char> texts_;
};

class FunctionCatalog final : public FunctionList, public FunctionSink {
 public:
  // With `calls`, it knows their tickets.
  template <typename Storage>
  explicit FunctionCatalog(Storage& storage, ring::Calls* calls = nullptr)
      : FunctionList(storage), calls_(calls) {}

  FunctionId idOf(const FunctionText& function) noexcept override;
  FunctionId idOfCall(std::uint32_t ticket) noexcept override;
  // kNone if it has none yet.
  FunctionId find(const FunctionText& function) const noexcept {
    return FunctionId{ids_.find(digestOf(function))};
  }
  // Only while no event refers to it. Ids then start again.
  void clear() noexcept;
  // Starts again in other storage of the same size, and leaves the present functions to be read.
  void moveTo(const FunctionList& storage) noexcept;
  std::uint32_t timesCleared() const noexcept { return timesCleared_; }

  // It should be cleared soon. Until then, many stacks of new functions still fit. Needs no lock.
  bool crowded() const noexcept;

 private:
  static constexpr std::size_t kMostHomeSlots = 32'768;

  // Holds the function's home, or 0 if it is to be one.
  std::uint16_t& homeSlot(const FunctionText& function) noexcept;

  ring::Calls* const calls_;
  DigestIndex<ring::Functions::kMost> ids_;
  Pages<std::uint16_t, kMostHomeSlots> homeSlots_;
  const std::span<std::uint16_t> homes_ =
      homeSlots_.all().first(std::min(kMostHomeSlots, std::bit_ceil(entries_.size())));
  std::uint32_t timesCleared_ = 0;
};

}  // namespace hotframe::agent
