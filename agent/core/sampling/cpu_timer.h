// A timer on one thread's CPU clock, whose signal stops the thread where it is computing. The
// kernel raises it on the way back to user code, so it interrupts no system call.
//
// It goes by the clock that moves in the kernel's ticks. Each tick that finds the thread running is
// then as likely to be sampled as any other, however briefly the thread runs at a time.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>
#include <optional>

#include "agent/core/os/descriptor.h"
#include "agent/core/os/signal_timer.h"

namespace hotframe::agent {

class CpuTimer {
 public:
  // It is ignored by default, so neither an exec nor a program that resets every handler dies of
  // it.
  static constexpr int kSignal = SIGURG;

  struct Tick {
    Nanos weight;
    std::uintptr_t programCounter;
    const void* context;  // a ucontext_t
  };

  class Listener {
   public:
    // In the signal handler, on the thread itself.
    virtual void onCpuTick(const Tick& tick) noexcept = 0;

   protected:
    ~Listener() = default;
  };

  // On the thread. Throws std::runtime_error where the signal could do harm or cannot be had.
  CpuTimer(Listener& listener, Nanos interval);
  ~CpuTimer();
  CpuTimer(const CpuTimer&) = delete;

  // These are for the ticker, or with the ticker kept out.

  // Zero stops the signals.
  void follow(Nanos interval) noexcept;
  // Stops them for good.
  void yield() noexcept;
  // Any thread. Whether the application has put its own handler in place.
  static bool signalIsTaken() noexcept;
  bool hasYielded() const noexcept { return yielded_; }
  // The least CPU time between two samples.
  Nanos resolution() const noexcept { return isFine_ ? Nanos{} : kernelTick_; }

 private:
  struct Slot;
  static void onSignal(int number, siginfo_t* info, void* context) noexcept;
  Nanos weightOf(const siginfo_t& info, const void* context) noexcept;

  Slot& slot_;
  Listener& listener_;
  clockid_t clock_{};
  const Nanos kernelTick_ = kernelTick();
  std::optional<SignalTimer> timer_;
  Descriptor fineTimer_;
  std::atomic<bool> isFine_ = false;
  std::atomic<bool> yielded_ = false;
  std::atomic<Nanos> interval_{};
  // As of the last signal.
  std::atomic<Nanos> inKernel_{};
  std::atomic<long> pageFaults_ = 0;
};

}  // namespace hotframe::agent
