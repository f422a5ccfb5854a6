// A POSIX timer whose signal goes to one thread.
#pragma once

#include <csignal>

#include "agent/core/os/clock.h"

namespace hotframe::agent {

class SignalTimer {
 public:
  struct Target {
    pid_t thread;
    int signal;
    void* value;  // comes with the signal
  };

  // Throws std::system_error.
  SignalTimer(clockid_t clock, const Target& target);
  ~SignalTimer() { timer_delete(timer_); }
  SignalTimer(const SignalTimer&) = delete;

  // Any thread, and a signal handler.
  void armAt(Nanos time) const noexcept { set(TIMER_ABSTIME, time, {}); }
  void repeat(Nanos firstAfter, Nanos period) const noexcept { set(0, firstAfter, period); }
  void disarm() const noexcept { set(0, {}, {}); }

 private:
  void set(int flags, Nanos first, Nanos period) const noexcept;

  timer_t timer_{};
};

}  // namespace hotframe::agent
