// The functions that one thread's samples refer to, each once, in the memory of its ring. It never
// allocates after construction. Adding and clearing need the lock of the thread's notes.
#pragma once

#include "agent/core/os/digest_index.h"
#include "agent/core/sampling/interpreter.h"
#include "proto/ring.h"

namespace hotframe::agent {

std::uint64_t digestOf(const FunctionText& function) noexcept;

class FunctionCatalog final : public FunctionSink {
 public:
  explicit FunctionCatalog(ring::Functions& storage) : storage_(storage) {}

  FunctionId idOf(const FunctionText& function) noexcept override;
  // Only while no event refers to it. Ids then start again.
  void clear() noexcept;
  std::uint32_t timesCleared() const noexcept { return timesCleared_; }

  // The rest needs no lock.

  // It should be cleared soon. Until then, many stacks of new functions still fit.
  bool crowded() const noexcept;
  // With its paths relative to `root`.
  ring::Function read(FunctionId id, std::string_view root) const;
  // An earlier function of the same class and file, or else itself.
  FunctionId homeOf(FunctionId id) const noexcept {
    return FunctionId{storage_.entries[static_cast<std::size_t>(id) - 1].home};
  }

 private:
  static constexpr std::size_t kHomeSlots = 32'768;

  // Holds the function's home, or 0 if it is to be one.
  std::uint16_t& homeSlot(const FunctionText& function) noexcept;
  std::span<const ring::FunctionEntry> entries() const noexcept;
  std::string_view texts() const noexcept;

  ring::Functions& storage_;
  DigestIndex<ring::Functions::kMost> ids_;
  Pages<std::uint16_t, kHomeSlots> homes_;
  std::uint32_t timesCleared_ = 0;
};

}  // namespace hotframe::agent
