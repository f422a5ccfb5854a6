#include "agent/core/os/signal_timer.h"

#include <cerrno>
#include <system_error>

// musl has this name, and glibc from 2.41 on.
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

namespace hotframe::agent {

SignalTimer::SignalTimer(clockid_t clock, const Target& target) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = target.signal;
  event.sigev_value.sival_ptr = target.value;
  event.sigev_notify_thread_id = target.thread;
  if (timer_create(clock, &event, &timer_) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot create a timer");
  }
}

void SignalTimer::set(int flags, Nanos first, Nanos period) const noexcept {
  const itimerspec schedule{.it_interval = toTimespec(period), .it_value = toTimespec(first)};
  timer_settime(timer_, flags, &schedule, nullptr);
}

}  // namespace hotframe::agent
