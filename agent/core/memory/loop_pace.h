// Finds a number of the program's that grows or shrinks steadily, and tells by it how fast the
// program runs while its allocations are watched.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "agent/core/os/pages.h"

namespace hotframe::agent {

class LoopPace {
 public:
  static constexpr std::size_t kMostNumbers = 2048;
  // To trust a number takes half as many.
  static constexpr int kLapsToLearn = 16;

  struct Number {
    std::uint32_t place;  // the same in every lap
    std::uint32_t value;
  };

  struct Lap {
    float nanos;  // of CPU time
    float wallNanos;
    bool wasWatched;
  };

  // The numbers are in the order of their places, and none means that nobody has looked. Returns
  // the speed in this lap, where 1 is that of recent unwatched ones.
  std::optional<double> endLap(const Lap& lap, std::span<const Number> numbers) noexcept;
  // Of the first number that is fit to tell the speed. Later ones are not needed.
  std::optional<std::uint32_t> placeInUse() const noexcept { return placeInUse_; }
  void forget() noexcept;

 private:
  struct Counter {
    void learn(float newSteps, const Lap& lap) noexcept;
    bool isClock() const noexcept;
    // Or 0 if it is not fit to tell.
    double stepsExpectedIn(double lapNanos) const noexcept;

    Number last{};
    std::int32_t trust = 0;  // gained by keeping its pace
    // Of recent unwatched laps.
    float steps = 0;  // below zero if it counts down
    float nanos = 0;
    float wallNanos = 0;
  };

  // The laps take the two halves in turn.
  Pages<Counter, 2 * kMostNumbers> room_;
  std::span<Counter> counters_;
  bool areOfLastLap_ = false;
  std::optional<std::uint32_t> placeInUse_;
};

}  // namespace hotframe::agent
