#include "agent/core/memory/stretch_ends.h"

#include <algorithm>
#include <utility>

namespace hotframe::agent {

void StretchEnds::begin(bool isWatched) noexcept {
  isWatched_.store(isWatched, std::memory_order_relaxed);
  verdict_.store(Verdict::kNone, std::memory_order_relaxed);
}

// Several may come before the thread answers.
void StretchEnds::onSignal(Landing landing) noexcept {
  if (endsAtSignal(landing)) {
    verdict_.store(Verdict::kEnd, std::memory_order_relaxed);
  } else if (verdict_.load(std::memory_order_relaxed) == Verdict::kNone) {
    verdict_.store(Verdict::kPass, std::memory_order_relaxed);
  }
}

bool StretchEnds::endsAtSignal(Landing landing) noexcept {
  // A longer run is mostly one call of a built-in function, and a few would outweigh all else.
  constexpr std::uint32_t kLongestRun = 16;
  constexpr double kRememberedTicks = 512;
  const bool isWatched = isWatched_.load(std::memory_order_relaxed);

  // PHP's way to a handler and on from it takes about as long as the handler does. Its addresses
  // are not known, so another signal is passed over for it.
  if (isWatched && landing == Landing::kInHandlers) {
    ++signalsToPass_;
    return false;
  }
  if (isWatched && signalsToPass_ > 0) {
    --signalsToPass_;
    return false;
  }

  const bool hasTick = landing != Landing::kWithoutTick;
  if (std::exchange(signalsWithoutTick_, hasTick ? 0 : signalsWithoutTick_ + 1) < kLongestRun) {
    Rate& rate = isWatched ? watched_ : unwatched_;
    rate = {rate.signals + 1, rate.ticks + (hasTick ? 1 : 0)};
  }
  if (std::min(watched_.ticks, unwatched_.ticks) > kRememberedTicks) {
    watched_ = {watched_.signals / 2, watched_.ticks / 2};
    unwatched_ = {unwatched_.signals / 2, unwatched_.ticks / 2};
  }
  return hasTick && chance_.fraction() < (isWatched ? 1 / surplusOfWatched() : surplusOfWatched());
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

// Without a verdict it is the ticker's. Watching adds no waits, but a thread loses its core in the
// added time as in any other.
bool StretchEnds::endsAtTick(bool wasPreempted) noexcept {
  const Verdict verdict = verdict_.exchange(Verdict::kNone, std::memory_order_relaxed);
  return verdict == Verdict::kNone ? !wasPreempted : verdict == Verdict::kEnd;
}

void StretchEnds::onAllocations(double count) noexcept {
  allocations_ += isWatched_.load(std::memory_order_relaxed) ? count : 0;
}

// Nothing tells where this tick has fallen, so the added time is estimated. The two constants are
// fitted to the programs of tests/bench/memory_share.py: a handler costs more the less often it
// runs.
bool StretchEnds::endsAtTickWithoutSignal(Nanos interval) noexcept {
  constexpr double kShareOfAnyProgram = 0.03;
  constexpr std::chrono::duration<double, std::nano> kForEachAllocation(1.6);
  if (!isWatched_.load(std::memory_order_relaxed) || interval == Nanos{}) {
    return true;
  }
  ticksToPass_ +=
      kShareOfAnyProgram + std::exchange(allocations_, 0) * kForEachAllocation / interval;
  if (ticksToPass_ < 1) {
    return true;
  }
  --ticksToPass_;
  return false;
}

}  // namespace hotframe::agent
