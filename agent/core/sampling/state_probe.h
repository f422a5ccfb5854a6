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
    bool ranSinceLastTick = true;
    bool runsOnAnotherCore = false;
    // Overdue ticks that fell before the thread left the wait in which the last tick found it.
    std::uint32_t ticksInLastWait = 0;
  };

  // On the thread to be watched.
  StateProbe();

  // The ticker, while the thread is busy. `busyTime` is for how long it has been so, in all.
  Reading measure(Nanos busyTime, Nanos interval, std::uint32_t ticks) noexcept;
  // Any thread.
  ThreadState current() const noexcept;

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
  Reading measureExactly(const Period& period) noexcept;
  std::optional<Stat> readStat() const noexcept;
  std::optional<Nanos> readTimeQueued() const noexcept;
  // None if the kernel keeps no count.
  std::optional<Nanos> chargeQueued(Nanos weight, Nanos least, Nanos most) noexcept;

  clockid_t cpuClock_{};
  Descriptor stat_;
  Descriptor schedstat_;

  Nanos lastBusyTime_{};
  Nanos lastCpu_{};
  bool asleep_ = false;
  // The part of the kernel's count of queued time that ticks have been charged with.
  Nanos queuedCharged_{};
  Nanos lastQueued_{};
  // For so many ticks after the thread had to queue, it is worth asking whether it has woken.
  std::uint32_t watchfulTicks_ = 0;
  Nanos runnableOwed_{};
};

}  // namespace hotframe::agent
