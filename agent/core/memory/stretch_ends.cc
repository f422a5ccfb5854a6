#include "agent/core/memory/stretch_ends.h"

#include <algorithm>
#include <utility>

namespace hotframe::agent {

void StretchEnds::beginWork(Instant now) noexcept { wholeUntil_ = now + std::chrono::seconds(1); }

void StretchEnds::begin(bool isWatched) noexcept {
  isWatched_.store(isWatched, std::memory_order_relaxed);
  verdict_.store(Verdict::kNone, std::memory_order_relaxed);
}

// Several may come before the thread answers.
void StretchEnds::onSignal(bool bringsTick) noexcept {
  if (endsAtSignal(bringsTick)) {
    verdict_.store(Verdict::kEnd, std::memory_order_relaxed);
  } else if (verdict_.load(std::memory_order_relaxed) == Verdict::kNone) {
    verdict_.store(Verdict::kPass, std::memory_order_relaxed);
  }
}

bool StretchEnds::endsAtSignal(bool bringsTick) noexcept {
  // A longer run is mostly one call of a built-in function, and a few would outweigh all else.
  constexpr std::uint32_t kLongestRun = 16;
  constexpr double kRememberedTicks = 512;
  const bool isWatched = isWatched_.load(std::memory_order_relaxed);
  if (std::exchange(signalsWithoutTick_, bringsTick ? 0 : signalsWithoutTick_ + 1) < kLongestRun) {
    Rate& rate = isWatched ? watched_ : unwatched_;
    rate = {rate.signals + 1, rate.ticks + (bringsTick ? 1 : 0)};
  }
  if (std::min(watched_.ticks, unwatched_.ticks) > kRememberedTicks) {
    watched_ = {watched_.signals / 2, watched_.ticks / 2};
    unwatched_ = {unwatched_.signals / 2, unwatched_.ticks / 2};
  }
  return bringsTick &&
         chance_.fraction() < (isWatched ? 1 / surplusOfWatched() : surplusOfWatched());
}

// Where only some signals bring a tick, watching changes how many do: by half in a tight loop. The
// side that gets more passes over its surplus.
double StretchEnds::surplusOfWatched() const noexcept {
  // So many are taken to have come alike, or the first few would decide.
  constexpr double kAssumedTicks = 8;
  const double expected = unwatched_.signals > 0
                              ? watched_.signals * unwatched_.ticks / unwatched_.signals
                              : watched_.ticks;
  return (watched_.ticks + kAssumedTicks) / (expected + kAssumedTicks);
}

bool StretchEnds::endsAt(const Tick& tick) noexcept {
  const Verdict verdict = verdict_.exchange(Verdict::kNone, std::memory_order_relaxed);
  if (keepsWorkWhole(tick.time)) {
    wholeUntil_ += tick.lap.added;
    return false;
  }
  if (verdict != Verdict::kNone) {
    return verdict == Verdict::kEnd && !passesOver(tick.lap);
  }
  // It is the ticker's. Watching adds no waits, but a thread loses its core in the added time as in
  // any other.
  return tick.byTicker == ThreadState::kBlocked ||
         (tick.byTicker == ThreadState::kCpu && !passesOver(tick.lap));
}

bool StretchEnds::passesOver(const Slowdown::Lap& lap) noexcept {
  // What is left over goes to later stretches, which may be in other code.
  constexpr double kMostLeft = 2;
  if (!isWatched_.load(std::memory_order_relaxed)) {
    return false;
  }
  const double partOfTick = lap.cpu > Nanos{} ? 1.0 * lap.added / lap.cpu : 0;
  ticksToPass_ = std::clamp(ticksToPass_ + partOfTick, -kMostLeft, 1 + kMostLeft);
  const bool passes = ticksToPass_ >= 1;
  ticksToPass_ -= passes ? 1 : 0;
  return passes;
}

}  // namespace hotframe::agent
