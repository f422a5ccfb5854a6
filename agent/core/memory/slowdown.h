// Tells how much of a thread's time is added by watching its allocations.
//
// In a loop that does little but allocate, that is a tenth to over half. It differs between builds
// of the interpreter and even between processes, and much of it is spent in the loop's own code. So
// it cannot be timed in the hooks, and is measured by the loop's progress (loop_pace.h). Other code
// gets an estimate from the number of its allocations.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "agent/core/memory/loop_pace.h"
#include "agent/core/os/clock.h"

namespace hotframe::agent {

class Slowdown {
 public:
  struct Lap {
    Nanos cpu{};
    Nanos added{};  // below zero if the loop happened to be quicker
  };

  // The time until now is in no lap.
  void restart(Nanos cpuClock) noexcept;
  // As many as a sample stands for. Each block is freed too.
  void onAllocations(double count) noexcept { calls_ += 2 * count; }
  // One costs between one and two calls of the hooks, by the build.
  void onResizes(double count) noexcept { calls_ += 1.5 * count; }
  void onHooksTimed(double nanosPerCall) noexcept { nanosPerCall_ = nanosPerCall; }
  // The numbers beyond it would be read in vain.
  std::uint32_t lastPlaceWanted() const noexcept;
  Lap endLap(Instant now, Nanos cpuClock, bool wasWatched,
             std::span<const LoopPace::Number> numbers) noexcept;

 private:
  double addedTo(double nanos, std::optional<double> speedOfLoop) noexcept;

  LoopPace pace_;
  Instant lapStart_{};
  Nanos cpuClock_{};
  double calls_ = 0;
  double nanosPerCall_ = 0;
  double pastLeastShare_ = 0;  // the hooks' time in recent laps, less the least that is measured
  double measuredNanos_ = 0;
  double measuredCalls_ = 0;
};

}  // namespace hotframe::agent
