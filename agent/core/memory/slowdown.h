// Tells how much of a thread's time is added by watching its allocations.
//
// In a loop that does little but allocate, that is a tenth to over half. It differs between builds
// of the interpreter and even between processes, and much of it is spent in the loop's own code. So
// it cannot be timed in the hooks. But such a loop mostly counts something, and the pace of that
// number can be compared with its pace while nothing watched. Other code gets an estimate from the
// number of its allocations.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "agent/core/os/clock.h"
#include "agent/core/os/pages.h"

namespace hotframe::agent {

class Slowdown {
 public:
  static constexpr std::size_t kMostNumbers = 1024;

  struct Lap {
    Nanos cpu{};
    Nanos added{};  // below zero if the loop happened to be quicker
  };

  // The time until now is in no lap.
  void restart(Nanos cpuClock) noexcept;
  // As many as a sample stands for.
  void onAllocations(double count) noexcept { allocations_ += count; }
  // What they add to one call. A block has two: it is allocated and freed.
  void onHooksTimed(double nanos) noexcept { nanosPerBlock_ = 2 * nanos; }
  // The numbers are the program's variables, each in the same place as in the lap before.
  Lap endLap(Nanos cpuClock, bool wasWatched, std::span<const std::uint32_t> numbers) noexcept;

 private:
  struct Counter {
    float stepsTo(std::uint32_t next) const noexcept {
      return static_cast<float>(static_cast<std::int32_t>(next - value));
    }
    void learn(float newSteps, float newNanos) noexcept;

    std::uint32_t value = 0;
    std::int32_t trust = 0;  // gained by keeping its pace
    // Of recent unwatched laps.
    float steps = 0;  // below zero if it counts down
    float nanos = 0;
  };

  double addedTo(double nanos, std::span<const std::uint32_t> numbers) noexcept;
  void follow(std::span<const std::uint32_t> numbers, double unwatchedNanos) noexcept;
  std::optional<double> speedOfLoop(double nanos,
                                    std::span<const std::uint32_t> numbers) const noexcept;

  Pages<Counter, kMostNumbers> counters_;
  Nanos cpuClock_{};
  double allocations_ = 0;
  double nanosPerBlock_ = 0;
  double pastLeastShare_ = 0;  // the hooks' time in recent laps, less the least that is measured
  double measuredNanos_ = 0;
  double measuredAllocations_ = 0;
  std::size_t known_ = 0;  // the counters that have their value of the lap's start
};

}  // namespace hotframe::agent
