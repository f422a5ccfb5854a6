// Finds out whether another thread is computing, waiting for something, or waiting for a core.
// Reading a file in /proc costs more than the rest of a tick, so the thread's CPU clock answers
// whenever it can.
#pragma once

#include <optional>

#include "agent/core/os/descriptor.h"
#include "agent/core/sampling/sample.h"

namespace hotframe::agent {

class StateProbe {
 public:
  struct Reading {
    ThreadState state;
    // How much of the weight was spent waiting for a core, in whole intervals.
    Nanos runnable{};
    bool sleepsOn = false;  // it has not run since the last tick found it asleep
  };

  // The thread's clocks at a tick.
  struct Look {
    Nanos busyTime;  // for how long it has been busy, in all
    Nanos cpu;
    bool standsStill;
  };

  // On the thread to be watched.
  StateProbe();

  // One thread at a time, while the watched one is busy.

  // Overdue ticks that fell before the thread left the wait in which the last tick found it.
  std::uint32_t ticksInLastWait(const Look& look, Nanos interval,
                                std::uint32_t ticks) const noexcept;
  Reading measure(const Look& look, Nanos interval, std::uint32_t ticks) noexcept;
  // For a wait that had no ticks. Returns how many of those that it was due went to waiting for a
  // core.
  std::uint32_t endWait(const Look& look, Nanos interval, std::uint32_t ticks) noexcept;

  // Any thread.
  Nanos cpuTime() const noexcept { return readClock(cpuClock_); }
  ThreadState current() const noexcept;
  // Under gVisor the CPU clock moves in steps of 10 ms, and so tells nothing about one tick. Only
  // `current` is of use then.
  bool clockIsCoarse() const noexcept { return clockIsCoarse_; }

 private:
  struct Stat {
    bool wantsCore;
    int core;
  };
  // The time since the last tick.
  struct Period {
    Nanos weight;
    Nanos consumed;
    Nanos offCpu;
    // For this long the ticker and the thread were both held up, as by a container's CPU quota.
    Nanos heldUp;
  };
  struct Queueing {
    Nanos total;
    std::int64_t turns;  // on a core
  };
  Period periodUntil(const Look& look, Nanos interval, std::uint32_t ticks) const noexcept;
  Reading measureExactly(const Period& period, bool standsStill) noexcept;
  std::uint32_t inWholeIntervals(Nanos runnable, Nanos interval, std::uint32_t most) noexcept;
  std::optional<Stat> readStat() const noexcept;
  std::optional<Queueing> readQueueing() const noexcept;
  // None if the kernel keeps no count.
  std::optional<Nanos> chargeQueued(Nanos weight, Nanos least, Nanos most) noexcept;

  clockid_t cpuClock_{};
  bool clockIsCoarse_ = false;
  Descriptor stat_;
  Descriptor schedstat_;

  Nanos lastBusyTime_{};
  Nanos lastCpu_{};
  bool asleep_ = false;
  // The part of the kernel's count of queued time that ticks have been charged with.
  Nanos queuedCharged_{};
  std::int64_t turns_ = 0;
  Nanos runnableOwed_{};
};

}  // namespace hotframe::agent
