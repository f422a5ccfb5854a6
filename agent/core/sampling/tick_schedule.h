// When the ticker looks at one thread, and the timer that wakes it for that.
//
// Each interval has one tick, whether or not the timer is armed. That is what samples short
// requests in proportion to their time.
//
// Waking the ticker is the dearest part of a sample. While a thread computes and its CPU timer
// takes the samples, only one tick in four is kept, and it weighs as much as four. Whether a tick
// is thinned out is decided before it falls, so that leaves every wait its expected weight.
#pragma once

#include <atomic>

#include "agent/core/os/signal_timer.h"

namespace hotframe::agent {

class TickSchedule {
 public:
  struct Due {
    std::uint32_t count = 0;  // above 1 if the ticker is late
    Nanos interval{};         // what each stands for
  };

  // Throws std::system_error.
  TickSchedule(const SignalTimer::Target& ticker, Nanos interval);

  // Any thread. Zero while paused.
  Nanos interval() const noexcept { return interval_.load(std::memory_order_relaxed); }
  // Costs a system call only if the timer is parked.
  void resume(Instant now) noexcept;

  // The sampled thread and its signal handler.

  // If it expects to stay idle, parking the timer now is cheaper than the tick that would.
  void park(Instant now) noexcept;
  // What it has done since the last call.
  void observe(Nanos computed, Nanos waited) noexcept;
  // Its CPU timer has fired, or it is starting on something. Unless it has been waiting of late,
  // ticks are thinned out until that timer is overdue.
  void thinOut(Instant now) noexcept;
  // By how much more than an interval the ticker is late.
  Nanos arrears(Instant now) const noexcept;

  // The ticker.

  // Unless there are none, either of the next two must follow.
  Due take(Instant now) const noexcept;
  void goOn(Due taken) noexcept;
  // It parks the timer. The caller must then look again whether the thread needs ticks.
  void rest() noexcept { due_ = Nanos{}; }
  void follow(Nanos interval) noexcept;
  // Requests that come at a fixed rate could otherwise miss every tick.
  void shiftPhase(Instant now) noexcept;

 private:
  // The first that is not thinned out, from this one on.
  Nanos firstKept(Nanos tick) const noexcept;

  const SignalTimer timer_;
  const Nanos kernelTick_ = kernelTick();
  std::atomic<Nanos> interval_;
  std::atomic<Nanos> phase_{};
  std::atomic<Nanos> due_{};  // zero while parked
  std::atomic<Nanos> thinUntil_{};
  // Waiting adds to it, and computing drains it.
  std::atomic<Nanos> recentWaiting_;
};

}  // namespace hotframe::agent
