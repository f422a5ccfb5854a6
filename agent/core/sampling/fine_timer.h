// The kernel looks at a CPU timer only on its own ticks, some milliseconds apart. For shorter
// intervals this one has perf_event signal the thread, each time that it has computed for about
// that long. It fires only in user code, so it too interrupts no system call.
#pragma once

#include "agent/core/os/clock.h"
#include "agent/core/os/descriptor.h"

namespace hotframe::agent {

// It is stopped at first, and its signals have it in si_fd. None where it is forbidden or not safe.
Descriptor openFineTimer(pid_t thread, int signal) noexcept;

// Any thread, and a signal handler.
void setFineTimer(int timer, Nanos period) noexcept;
void runFineTimer(int timer, bool running) noexcept;

}  // namespace hotframe::agent
