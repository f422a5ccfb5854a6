// A timer on one thread's CPU clock, whose signal tells where in its machine code that thread is.
// The kernel raises it on the way back to user code, so it interrupts no system call.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

#include "agent/core/os/clock.h"

namespace hotframe::agent {

class CpuTimer {
 public:
  class Listener {
   public:
    // In the signal handler, on the thread itself.
    virtual void onCpuTick(std::uintptr_t address) noexcept = 0;

   protected:
    ~Listener() = default;
  };

  // Whole intervals of CPU time.
  struct Claim {
    Nanos weight;
    std::uint32_t count;
  };

  // On the thread. Throws std::runtime_error where the signal could do harm or cannot be had.
  CpuTimer(Listener& listener, Nanos interval);
  ~CpuTimer();
  CpuTimer(const CpuTimer&) = delete;

  // The ticker. Zero stops the signals.
  void follow(Nanos interval) noexcept;
  // The ticker. Stops for good if the application has taken the signal for itself, and says so.
  bool yieldSignalIfTaken() noexcept;

  // Any thread, and the handler. The time that nobody has claimed yet, if there is `atLeast` that.
  Claim claim(Nanos atLeast = {}) noexcept;

 private:
  struct Slot;
  static void onSignal(int number, siginfo_t* info, void* context) noexcept;
  void arm(Nanos interval) noexcept;

  Slot* slot_ = nullptr;
  clockid_t clock_{};
  timer_t timer_{};
  bool yielded_ = false;
  std::atomic<Nanos> interval_{};
  std::atomic<Nanos> claimedUpTo_{};
};

}  // namespace hotframe::agent
