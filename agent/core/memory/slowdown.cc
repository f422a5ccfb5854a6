#include "agent/core/memory/slowdown.h"

#include <algorithm>
#include <utility>

namespace hotframe::agent {

void Slowdown::restart(Nanos cpuClock) noexcept {
  cpuClock_ = cpuClock;
  calls_ = 0;
  pace_.forget();
}

std::uint32_t Slowdown::lastPlaceWanted() const noexcept {
  return pastLeastShare_ < 0 ? 0 : pace_.placeInUse().value_or(UINT32_MAX);
}

Slowdown::Lap Slowdown::endLap(Instant now, Nanos cpuClock, bool wasWatched,
                               std::span<const LoopPace::Number> numbers) noexcept {
  // Something else has interrupted the thread.
  if (cpuClock == cpuClock_) {
    return {};
  }
  const Nanos cpu = cpuClock - std::exchange(cpuClock_, cpuClock);
  const auto nanos = static_cast<float>(cpu.count());
  const auto wallNanos = static_cast<float>((now - std::exchange(lapStart_, now)).count());
  const std::optional<double> speed = pace_.endLap({nanos, wallNanos, wasWatched}, numbers);
  const double added = wasWatched ? addedTo(nanos, speed) : 0;
  calls_ = 0;
  return {cpu, Nanos(static_cast<std::int64_t>(added))};
}

double Slowdown::addedTo(double nanos, std::optional<double> speedOfLoop) noexcept {
  // Hooks that run less often find the caches colder. Fitted to tests/bench/memory_share.py.
  constexpr double kShareOfAnyProgram = 0.03;
  // With less, a counter's pace says more about the program's phases than about the hooks.
  constexpr double kLeastShareToMeasure = 0.02;
  constexpr double kLargestShare = 0.75;
  // The timing of the hooks alone counts for so many calls in measured laps.
  constexpr double kAssumed = 2e6;
  constexpr double kMeasuresRemembered = 0.98;
  // One short lap has too few samples to tell.
  constexpr double kSharesRemembered = 0.75;
  pastLeastShare_ =
      kSharesRemembered * pastLeastShare_ + calls_ * nanosPerCall_ - kLeastShareToMeasure * nanos;
  if (speedOfLoop && pastLeastShare_ > 0) {
    const double added = (1 - *speedOfLoop) * nanos;
    measuredNanos_ = kMeasuresRemembered * measuredNanos_ + added - kShareOfAnyProgram * nanos;
    measuredCalls_ = kMeasuresRemembered * measuredCalls_ + calls_;
    return added;
  }
  const double nanosEach =
      (kAssumed * nanosPerCall_ + std::max(measuredNanos_, 0.0)) / (kAssumed + measuredCalls_);
  return std::min(kShareOfAnyProgram * nanos + calls_ * nanosEach, kLargestShare * nanos);
}

}  // namespace hotframe::agent
