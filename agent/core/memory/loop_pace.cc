#include "agent/core/memory/loop_pace.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace hotframe::agent {
namespace {

constexpr std::int32_t kLeastTrust = LoopPace::kLapsToLearn / 2;

// If not, the loop has ended, or has turned to other work.
bool isPlausible(double speed) { return speed >= 0.25 && speed <= 2; }

}  // namespace

std::optional<double> LoopPace::endLap(const Lap& lap, std::span<const Number> numbers) noexcept {
  const bool hasSteps = std::exchange(areOfLastLap_, !numbers.empty());
  if (numbers.empty()) {
    return std::nullopt;
  }
  const std::span<const Counter> earlier = counters_;
  counters_ = room_.all().subspan(earlier.data() == &room_[0] ? kMostNumbers : 0, numbers.size());
  placeInUse_.reset();
  std::optional<double> speed;
  auto match = earlier.begin();
  for (std::size_t index = 0; const Number& number : numbers) {
    Counter& counter = counters_[index++];
    match = std::find_if(match, earlier.end(),
                         [&](const Counter& other) { return other.last.place >= number.place; });
    if (match == earlier.end() || match->last.place != number.place) {
      counter = {number};
      continue;
    }
    counter = *match;
    const auto steps = static_cast<float>(
        static_cast<std::int32_t>(number.value - std::exchange(counter.last, number).value));
    // Which one is used depends only on earlier laps.
    if (const double expected = placeInUse_ ? 0 : counter.stepsExpectedIn(lap.nanos);
        expected != 0) {
      placeInUse_ = number.place;
      if (hasSteps && isPlausible(steps / expected)) {
        speed = steps / expected;
      }
    }
    if (hasSteps && !lap.wasWatched) {
      counter.learn(steps, lap);
    }
  }
  return speed;
}

void LoopPace::forget() noexcept {
  counters_ = {};
  placeInUse_.reset();
}

// An inner loop starts again and again, which costs its counter some trust but not its pace.
void LoopPace::Counter::learn(float newSteps, const Lap& lap) noexcept {
  constexpr std::int32_t kCostOfBreak = 2;
  constexpr float kRemembered = 0.75;
  if (steps != 0 && isPlausible(newSteps * nanos / (steps * lap.nanos))) {
    steps = kRemembered * steps + newSteps;
    nanos = kRemembered * nanos + lap.nanos;
    wallNanos = kRemembered * wallNanos + lap.wallNanos;
    trust = std::min(trust + 1, 2 * kLeastTrust);
  } else if (trust > kCostOfBreak) {
    trust -= kCostOfBreak;
  } else {
    *this = {.last = last, .steps = newSteps, .nanos = lap.nanos, .wallNanos = lap.wallNanos};
  }
}

// A program's stopwatch is steady too, but watching does not slow it.
bool LoopPace::Counter::isClock() const noexcept {
  return std::ranges::any_of(std::array{1.0, 1e3, 1e6}, [this](double nanosOfUnit) {
    const double units = wallNanos / nanosOfUnit;
    return std::abs(std::abs(steps) - units) <= 1 + 0.03 * units;
  });
}

double LoopPace::Counter::stepsExpectedIn(double lapNanos) const noexcept {
  // Or the lap may cover only a part of the loop's body.
  constexpr double kLeastSteps = 2;
  const double expected = trust >= kLeastTrust && !isClock() ? steps * lapNanos / nanos : 0;
  return std::abs(expected) >= kLeastSteps ? expected : 0;
}

}  // namespace hotframe::agent
