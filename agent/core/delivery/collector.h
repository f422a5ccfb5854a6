// The thread that takes events from the monitor, sends them to the daemon in batches and answers
// the daemon's requests. It sleeps while the process is idle, and wakes only every two seconds
// while the process is in one long wait.
#pragma once

#include <atomic>
#include <list>
#include <optional>

#include "agent/core/context/settings.h"
#include "agent/core/delivery/batch_encoder.h"
#include "agent/core/delivery/budget.h"
#include "agent/core/delivery/daemon_link.h"
#include "agent/core/delivery/jit_files.h"
#include "agent/core/delivery/mappings.h"
#include "agent/core/delivery/thread_feed.h"
#include "agent/core/delivery/time_limit.h"
#include "agent/core/os/agent_thread.h"
#include "agent/core/sampling/monitor.h"
#include "agent/core/sampling/ticker.h"

namespace hotframe::agent {

class Collector {
 public:
  struct Status {
    bool connected;
    int connectError;  // an errno, or 0
    Nanos interval;    // in force; zero while paused
    Nanos sent;
  };

  // Throws std::system_error.
  Collector(Monitor& monitor, Ticker& ticker, const Settings& settings, Hello hello);

  // Any thread.
  void configure(const Settings& settings) noexcept;
  Status status() const noexcept;
  // For what the daemon must know if the process is to die. The first Welcome wakes it anyway.
  void tellDaemonSoon() noexcept;
  WatchBoard& watchBoard() noexcept { return watchBoard_; }

  // Sends what is left. False if the thread is stuck, and so this object must stay alive.
  bool stop() noexcept;

 private:
  void run() noexcept;
  void serve(bool flushDue);
  void finish();
  void adoptArrivals();
  void connect();
  void obeyDaemon();
  // Returns whether more is left than could be encoded at once.
  bool deliver(Nanos holdBack);
  void sendJitFiles();
  void shareRing(const SampledThread& thread);
  void unshareRings() noexcept;
  void answer(const Inspect& inspect);
  void adjustInterval();
  void refundTimeLimit();
  bool anyThreadDozes() const;
  bool maySleep(Instant now);

  Monitor& monitor_;
  Ticker& ticker_;
  Hello hello_;
  DaemonLink link_;
  std::uint32_t connections_ = 0;  // so far
  bool ending_ = false;
  Mappings mappings_;
  BatchEncoder encoder_{link_.unsent(),
                        [this](std::uintptr_t address) { mappings_.announce(address, link_); }};
  std::list<ThreadFeed> feeds_;
  std::vector<JitFileKind> unsentJitFiles_;
  Pause pause_;
  WatchBoard watchBoard_;
  Budget budget_;
  TimeLimit timeLimit_;
  Nanos costOfDepartedThreads_{};
  Instant lastActivity_{};
  bool expectsWork_ = false;  // it came soon after the last time that this thread fell asleep

  std::atomic<Nanos> configuredInterval_;
  std::atomic<double> budgetShare_;  // zero: none
  std::atomic<bool> connected_ = false;
  std::atomic<int> wasWelcomed_ = 0;
  std::atomic<int> connectError_ = 0;
  std::atomic<Nanos> interval_;
  std::atomic<Nanos> sent_{};

  std::optional<AgentThread> thread_;
};

}  // namespace hotframe::agent
