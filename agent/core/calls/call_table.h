// The calls that a thread has made since it last put them into its ring. The table lies in the
// ring's memory, so that it outlives a killed process. The collector takes it from a span that
// lasts, and neither side waits for the other.
#pragma once

#include <atomic>
#include <span>

#include "agent/core/os/clock.h"
#include "proto/ring.h"

namespace hotframe::agent {

inline bool hasUntaken(ring::RepeatedErrors& errors) noexcept {
  return std::atomic_ref(errors.count).load(std::memory_order_relaxed) !=
         std::atomic_ref(errors.taken).load(std::memory_order_acquire);
}

class CallTable {
 public:
  using Entries = std::span<const ring::CallEntry>;

  explicit CallTable(ring::OpenCalls& memory) : memory_(memory) {}

  bool empty() const noexcept { return state().load(std::memory_order_acquire) == kEmpty; }

  // The sampled thread. False while the collector is taking the table.
  bool claim() noexcept {
    std::uint64_t seen = state().load(std::memory_order_relaxed);
    return seen != kBeingTaken &&
           state().compare_exchange_strong(seen, kBeingWritten, std::memory_order_acquire);
  }
  void release(std::uint32_t epoch) noexcept {
    state().store(memory_.count == 0 ? kEmpty : filledIn(epoch), std::memory_order_release);
  }

  // The collector. Gives `use` the entries and the generation of their names, and empties the
  // table, if it has calls of that epoch and the thread is not adding one.
  template <typename Use>
  void take(std::uint32_t epoch, const Use& use) {
    struct Taken {
      CallTable& table;
      ~Taken() {
        table.memory_.count = 0;
        table.release(0);
      }
    };
    if (std::uint64_t wanted = filledIn(epoch);
        state().compare_exchange_strong(wanted, kBeingTaken, std::memory_order_acquire)) {
      const Taken taken{*this};
      use(Entries(memory_.entries.data(), memory_.count),
          std::atomic_ref(memory_.generation).load());
    }
  }

  // The collector, since a thread may wait for long. `isCurrent` says whether the thread is
  // still in the epoch that `use` counts them for.
  template <typename IsCurrent, typename Use>
  void takeRepeatedErrors(const IsCurrent& isCurrent, const Use& use) {
    for (ring::RepeatedErrors& errors : memory_.errors) {
      std::uint32_t taken = std::atomic_ref(errors.taken).load();
      const std::uint32_t count = std::atomic_ref(errors.count).load();
      if (count == taken) {
        continue;
      }
      // If the slot goes to another place meanwhile, the thread takes these first.
      const ring::CallEntry entry{errors.stack, ring::CallRole::kSum, Clock::now(),
                                  {},           count - taken,        0};
      const std::uint32_t generation = errors.generation;
      if (generation == std::atomic_ref(memory_.generation).load() && isCurrent() &&
          std::atomic_ref(errors.taken).compare_exchange_strong(taken, count)) {
        use(Entries(&entry, 1), generation);
      }
    }
  }

  // Any thread. What cannot be delivered with its names is still counted, by kind.
  void addUnnamed(const ring::CallEntry& entry) noexcept {
    addUnnamed(entry.stack.kind, {entry.calls, entry.failed, entry.time.count()});
  }
  void addUnnamed(CallKind kind, const ring::CallTotals& more) noexcept;
  ring::CallTotals takeUnnamed(CallKind kind) noexcept;
  bool hasUnnamed() const noexcept;

 private:
  static constexpr std::uint64_t kEmpty = 0;
  static constexpr std::uint64_t kBeingWritten = 2;
  static constexpr std::uint64_t kBeingTaken = 3;
  static std::uint64_t filledIn(std::uint64_t epoch) noexcept { return epoch << 2 | 1; }

  std::atomic_ref<std::uint64_t> state() const noexcept { return std::atomic_ref(memory_.state); }

  ring::OpenCalls& memory_;
};

}  // namespace hotframe::agent
