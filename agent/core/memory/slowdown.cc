#include "agent/core/memory/slowdown.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hotframe::agent {
namespace {

// Hooks that run less often find the caches colder. Fitted to tests/bench/memory_share.py.
constexpr double kShareOfAnyProgram = 0.03;
// With less, a counter's pace says more about the program's phases than about the hooks.
constexpr double kLeastShareToMeasure = 0.02;
constexpr std::int32_t kLeastTrust = 8;
constexpr double kSlowest = 0.25;
constexpr float kRemembered = 0.75;  // from one lap to the next

// If not, the loop has ended, or has turned to other work.
bool isPlausible(double speed) { return speed >= kSlowest && speed <= 2; }

}  // namespace

void Slowdown::restart(Nanos cpuClock) noexcept {
  cpuClock_ = cpuClock;
  allocations_ = 0;
  known_ = 0;
}

Slowdown::Lap Slowdown::endLap(Nanos cpuClock, bool wasWatched,
                               std::span<const std::uint32_t> numbers) noexcept {
  // Something else has interrupted the thread.
  if (cpuClock == cpuClock_) {
    return {};
  }
  const Nanos cpu = cpuClock - std::exchange(cpuClock_, cpuClock);
  const auto nanos = static_cast<double>(cpu.count());
  const double added =
      wasWatched ? addedTo(nanos, numbers.first(std::min(numbers.size(), known_))) : 0;
  allocations_ = 0;
  follow(numbers, wasWatched ? 0 : nanos);
  return {cpu, Nanos(static_cast<std::int64_t>(added))};
}

double Slowdown::addedTo(double nanos, std::span<const std::uint32_t> numbers) noexcept {
  // The timing of the hooks alone counts for so many allocations in measured laps.
  constexpr double kAssumed = 1e6;
  constexpr double kMeasuresRemembered = 0.98;
  // One short lap has too few samples to tell.
  pastLeastShare_ =
      kRemembered * pastLeastShare_ + allocations_ * nanosPerBlock_ - kLeastShareToMeasure * nanos;
  if (const auto speed = pastLeastShare_ > 0 ? speedOfLoop(nanos, numbers) : std::nullopt) {
    const double added = (1 - *speed) * nanos;
    measuredNanos_ = kMeasuresRemembered * measuredNanos_ + added - kShareOfAnyProgram * nanos;
    measuredAllocations_ = kMeasuresRemembered * measuredAllocations_ + allocations_;
    return added;
  }
  const double nanosEach = (kAssumed * nanosPerBlock_ + std::max(measuredNanos_, 0.0)) /
                           (kAssumed + measuredAllocations_);
  return std::min(kShareOfAnyProgram * nanos + allocations_ * nanosEach, (1 - kSlowest) * nanos);
}

void Slowdown::follow(std::span<const std::uint32_t> numbers, double unwatchedNanos) noexcept {
  for (std::size_t place = 0; const std::uint32_t value : numbers) {
    Counter& counter = counters_[place];
    if (place++ >= known_) {
      counter = {};
    } else if (unwatchedNanos > 0) {
      counter.learn(counter.stepsTo(value), static_cast<float>(unwatchedNanos));
    }
    counter.value = value;
  }
  known_ = numbers.size();
}

// An inner loop starts again and again, which costs its counter some trust but not its pace.
void Slowdown::Counter::learn(float newSteps, float newNanos) noexcept {
  constexpr std::int32_t kCostOfBreak = 2;
  if (steps != 0 && isPlausible(newSteps * nanos / (steps * newNanos))) {
    steps = kRemembered * steps + newSteps;
    nanos = kRemembered * nanos + newNanos;
    trust = std::min(trust + 1, 2 * kLeastTrust);
  } else if (trust > kCostOfBreak) {
    trust -= kCostOfBreak;
  } else {
    *this = {.steps = newSteps, .nanos = newNanos};
  }
}

// By the first counter that is fit for it. Which one that is depends only on earlier laps.
std::optional<double> Slowdown::speedOfLoop(double nanos,
                                            std::span<const std::uint32_t> numbers) const noexcept {
  // Or the lap may cover only a part of the loop's body.
  constexpr double kLeastSteps = 2;
  for (std::size_t place = 0; const std::uint32_t value : numbers) {
    const Counter& counter = counters_[place++];
    const double expected =
        counter.trust >= kLeastTrust ? counter.steps * nanos / counter.nanos : 0;
    if (std::abs(expected) >= kLeastSteps) {
      const double speed = counter.stepsTo(value) / expected;
      return isPlausible(speed) ? std::optional(speed) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace hotframe::agent
