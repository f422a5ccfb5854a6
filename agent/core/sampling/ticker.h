// The POSIX timer and the thread that it is aimed at. The timer's signal doubles as a doorbell:
// with it, a thread that must not wait and the daemon's socket can both have the collector woken.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <optional>
#include <random>

#include "agent/core/os/agent_thread.h"
#include "agent/core/sampling/monitor.h"

namespace hotframe::agent {

class Ticker {
 public:
  // A gap between requests that is shorter than this counts as steady traffic.
  static constexpr Nanos kSteadyGap = std::chrono::milliseconds(2);

  // Throws std::system_error.
  Ticker(Monitor& monitor, Nanos interval, std::uint64_t seed);
  ~Ticker();

  // Any thread. None of these waits.

  // A sampled thread has become busy. Costs a system call only if the timer was parked.
  void threadBecameBusy() noexcept {
    ++busyThreads_;
    resume();
  }
  // If the thread expects to stay so, parking the timer now is cheaper than the tick that would.
  void threadBecameIdle(Instant now, bool forLong) noexcept;
  // Zero stops the ticks.
  void setInterval(Nanos interval) noexcept;
  Nanos interval() const noexcept { return interval_; }
  void wakeCollector() noexcept;
  // Wakes the collector whenever this socket has news.
  void watch(int socket) const noexcept;
  // The weight of the ticks that are due but not yet taken, less the one that is usually under way.
  Nanos arrears() const noexcept;
  clockid_t cpuClock() const noexcept { return thread_->cpuClock(); }

 private:
  static int signalNumber() noexcept;
  int createTimer() noexcept;  // 0 or an errno
  void run() noexcept;
  void onTimer() noexcept;
  void answerDoorbell() noexcept;
  void ring() const noexcept;
  void shiftPhase() noexcept;
  void driftPhase() noexcept;
  void armAfter(Instant now) noexcept;
  // For one tick. Zero disarms it.
  void armAt(Nanos time) noexcept;
  void park() noexcept;
  void resume() noexcept {
    if (parked_.load() && parked_.exchange(false)) {
      armAfter(Clock::now());
    }
  }

  Monitor& monitor_;
  const pid_t process_;
  static constexpr int kSettingUp = -1;
  std::atomic<int> setUpError_ = kSettingUp;
  pid_t threadId_ = 0;
  timer_t timer_{};
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> collectorWanted_ = false;
  std::atomic<Nanos> wantedInterval_;

  // Ticks fall at phase_ + n * interval_, whether or not the timer is armed. That is what samples
  // short requests in proportion to their time.
  std::atomic<Nanos> interval_;
  std::atomic<Nanos> phase_{};
  std::atomic<Nanos> nextTick_{};  // zero while disarmed
  std::minstd_rand random_;

  alignas(64) std::atomic<bool> parked_ = true;
  std::atomic<std::uint32_t> busyThreads_ = 0;
  std::optional<AgentThread> thread_;
};

}  // namespace hotframe::agent
