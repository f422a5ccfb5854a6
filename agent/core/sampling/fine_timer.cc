#include "agent/core/sampling/fine_timer.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <new>
#include <string_view>

#include "agent/core/os/confinement.h"

namespace hotframe::agent {
namespace {

// The kernel raises the signal from an interrupt that it sends to its own core. Only on x86 is that
// certain to come before the thread runs on, and a real-time kernel leaves the work to a thread.
bool signalComesAtOnce() {
  utsname system{};
  uname(&system);
  return std::string_view(system.machine) == "x86_64" &&
         std::string_view(system.version).find("PREEMPT_RT") == std::string_view::npos;
}

}  // namespace

Descriptor openFineTimer(pid_t thread, int signal) noexcept {
  // systemd counts perf_event_open among @debug, and a forbidden call ends the process.
  if (systemCallsAreFiltered() || !signalComesAtOnce()) {
    return {};
  }
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = 1;
  event.disabled = 1;
  event.exclude_kernel = 1;
  event.exclude_hv = 1;
  try {
    Descriptor timer([&] {
      return static_cast<int>(
          syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
    });
    const f_owner_ex owner{F_OWNER_TID, thread};
    if (timer && fcntl(timer.get(), F_SETOWN_EX, &owner) == 0 &&
        fcntl(timer.get(), F_SETSIG, signal) == 0 && fcntl(timer.get(), F_SETFL, O_ASYNC) == 0) {
      return timer;
    }
  } catch (const std::bad_alloc&) {
    // The kernel's ticks have to do.
  }
  return {};
}

void setFineTimer(int timer, Nanos period) noexcept {
  const std::uint64_t nanoseconds = period.count();
  ioctl(timer, PERF_EVENT_IOC_PERIOD, &nanoseconds);
}

void runFineTimer(int timer, bool running) noexcept {
  ioctl(timer, running ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

}  // namespace hotframe::agent
