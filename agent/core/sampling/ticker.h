// The thread that takes a note while a sampled thread waits. The wall-clock timers send their
// signal to this thread, because on the sampled thread it would interrupt system calls.
//
// The same signal also wakes the collector. The daemon's socket raises it, and so does a sampled
// thread, because notifying a condition variable could block that thread.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <optional>

#include "agent/core/context/watch.h"
#include "agent/core/os/agent_thread.h"
#include "agent/core/os/signal_timer.h"
#include "agent/core/sampling/monitor.h"

namespace hotframe::agent {

class Ticker {
 public:
  // Throws std::system_error.
  Ticker(Monitor& monitor, Nanos interval);
  ~Ticker();

  // On the thread that is to be sampled. Throws std::system_error.
  std::shared_ptr<SampledThread> admit(std::unique_ptr<Interpreter> interpreter);

  // Any thread. None of these waits.

  // Zero stops the ticks.
  void setInterval(Nanos interval, Nanos whenWatched = kWatchInterval) noexcept;
  Nanos interval() const noexcept { return interval_; }
  Nanos watchInterval() const noexcept { return watchInterval_; }
  void setWatched(SampledThread& thread, bool isWatched) noexcept {
    if (thread.setWatched(isWatched)) [[unlikely]] {
      announceIntervals();
    }
  }
  void wakeCollector() noexcept;
  // Wakes the collector whenever this socket has news.
  void watch(int socket) const noexcept;
  clockid_t cpuClock() const noexcept { return thread_->cpuClock(); }

 private:
  static int signalNumber() noexcept;
  void run() noexcept;
  void onTimer(const void* owner) noexcept;
  void announceIntervals() noexcept;
  void answerDoorbell() noexcept;
  void ring() const noexcept;

  Monitor& monitor_;
  const pid_t process_;
  std::mutex starting_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> collectorWanted_ = false;
  std::atomic<Nanos> wantedInterval_;
  std::atomic<Nanos> interval_;
  std::atomic<Nanos> watchInterval_ = kWatchInterval;
  std::atomic<bool> intervalsHaveChanged_ = false;
  std::optional<AgentThread> thread_;
  pid_t threadId_ = 0;
  // A timer's signal is reserved, while the doorbell fails once the user's queue is full.
  std::optional<SignalTimer> lastCall_;
};

}  // namespace hotframe::agent
