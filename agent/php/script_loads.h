// Tells whether the compiler has put another script at an address since some moment. Only PHP's
// thread writes, and any thread may ask.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace hotframe::php {

class ScriptLoads {
 public:
  // The number of the compiler's runs so far.
  std::uint32_t era() const noexcept { return era_.load(std::memory_order_acquire); }

  void compilerStarts() noexcept { era_.store(era() + 1, std::memory_order_relaxed); }
  void loaded(std::uintptr_t script) noexcept {
    lastEras_[slotOf(script)].store(era(), std::memory_order_release);
  }

  // Addresses share slots, so this may be true of one that has kept its script.
  bool mayHaveLoaded(std::uintptr_t script, std::uint32_t since) const noexcept {
    const std::uint32_t last = lastEras_[slotOf(script)].load(std::memory_order_acquire);
    return last - since - 1 < era() - since;  // eras wrap around
  }

 private:
  static std::size_t slotOf(std::uintptr_t script) noexcept {
    return script * std::uint64_t{0x9e3779b97f4a7c15} >> 56;
  }

  std::atomic<std::uint32_t> era_ = 0;
  std::array<std::atomic<std::uint32_t>, 256> lastEras_{};
};

}  // namespace hotframe::php
