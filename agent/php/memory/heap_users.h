// Finds the other extensions that would notice the agent's hooks on the heap, or be disturbed by
// them, by the functions that they import.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hotframe::php {

class HeapUsers {
 public:
  // The name of one, or nothing. It has handlers or a heap of its own, or asks what has another
  // answer under handlers.
  std::string_view ofAllocator() noexcept { return refreshed().allocator_.data(); }
  // For a signal handler, which cannot look again.
  bool allocatorIsKnownToHaveNone() const noexcept;
  bool readPeak() noexcept { return refreshed().readPeak_; }

 private:
  HeapUsers& refreshed() noexcept;
  void inspect(void* library, std::string_view name) noexcept;

  std::uint32_t modules_ = 0;  // that were there at the last look, since dl() adds more
  std::array<char, 64> allocator_{};
  bool readPeak_ = false;
};

// The agent has wrapped the one method of FFI that asks the allocator.
void trustFfi(bool wrapped) noexcept;

}  // namespace hotframe::php
