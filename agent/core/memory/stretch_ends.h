// Decides which ticks end a stretch, so that a watched one holds as much of the program's work as
// an unwatched one. Watching slows the program. Were both to last as long, every total that is
// scaled up from the watched ones would be too low by that slowdown.
//
// A request or a job is the same work at any speed, so it is one stretch. One that takes over a
// second is too much to leave to a single draw, and so is a script. There the ticks end stretches,
// and as many are passed over as fall in the added time. On the thread and in its signal handler.
#pragma once

#include <atomic>
#include <cstdint>

#include "agent/core/memory/slowdown.h"
#include "agent/core/os/chance.h"
#include "agent/core/sampling/sample.h"

namespace hotframe::agent {

class StretchEnds {
 public:
  struct Tick {
    Instant time;
    Slowdown::Lap lap;     // since the tick before
    ThreadState byTicker;  // SampledThread::stateAtInterrupt()
  };

  // Of a request or a job.
  void beginWork(Instant now) noexcept;
  void beginScript() noexcept { wholeUntil_ = {}; }
  bool keepsWorkWhole(Instant now) const noexcept { return now < wholeUntil_; }

  void begin(bool isWatched) noexcept;
  // Of the CPU timer. Not every one reaches a thread that is not interrupted.
  void onSignal(bool bringsTick) noexcept;
  bool endsAt(const Tick& tick) noexcept;

 private:
  enum class Verdict : std::uint8_t { kNone, kPass, kEnd };
  struct Rate {
    double signals = 0;
    double ticks = 0;
  };

  bool endsAtSignal(bool bringsTick) noexcept;
  double surplusOfWatched() const noexcept;
  bool passesOver(const Slowdown::Lap& lap) noexcept;

  std::atomic<bool> isWatched_ = false;
  std::atomic<Verdict> verdict_ = Verdict::kNone;

  Instant wholeUntil_{};
  double ticksToPass_ = 0;

  // The signal handler's own.
  Chance chance_{0};
  std::uint32_t signalsWithoutTick_ = 0;
  Rate watched_;
  Rate unwatched_;
};

}  // namespace hotframe::agent
