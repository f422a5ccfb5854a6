// Decides which ticks end a stretch, so that a watched one holds as much of the program's work as
// an unwatched one. Watching slows the program. Were both to last as long, every total that is
// scaled up from the watched ones would be too low by that slowdown.
//
// So the ticks that fall in the added time are passed over. On the thread and in its signal
// handler.
#pragma once

#include <atomic>
#include <cstdint>

#include "agent/core/os/chance.h"
#include "agent/core/os/clock.h"

namespace hotframe::agent {

class StretchEnds {
 public:
  // Of a CPU timer's signal.
  enum class Landing : std::uint8_t {
    kInHandlers,  // of the heap
    kWithTick,
    kWithoutTick,  // the thread is not interrupted, and cannot be reached from there
  };

  void begin(bool isWatched) noexcept;

  void onSignal(Landing landing) noexcept;
  bool endsAtTick(bool wasPreempted) noexcept;

  // In their place, for a thread without that timer. The count is what a sample stands for.
  void onAllocations(double count) noexcept;
  bool endsAtTickWithoutSignal(Nanos interval) noexcept;

 private:
  enum class Verdict : std::uint8_t { kNone, kPass, kEnd };
  struct Rate {
    double signals = 0;
    double ticks = 0;
  };

  bool endsAtSignal(Landing landing) noexcept;
  double surplusOfWatched() const noexcept;

  std::atomic<bool> isWatched_ = false;
  std::atomic<Verdict> verdict_ = Verdict::kNone;

  double allocations_ = 0;
  double ticksToPass_ = 0;

  // The signal handler's own.
  Chance chance_{0};
  std::uint32_t signalsToPass_ = 0;
  std::uint32_t signalsWithoutTick_ = 0;
  Rate watched_;
  Rate unwatched_;
};

}  // namespace hotframe::agent
