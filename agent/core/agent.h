// The agent of one process: a monitor, a ticker and a collector, shared by all sampled threads.
//
// Threads and timers do not survive a fork. The child must abandon its copy of the agent and of the
// samplers, without destroying them, and start new ones.
#pragma once

#include <atomic>
#include <memory>

#include "agent/core/delivery/collector.h"
#include "agent/core/sampling/monitor.h"
#include "agent/core/sampling/ticker.h"

namespace hotframe::agent {

class Agent {
 public:
  // Throws std::system_error. The threads end with the last reference, after a final delivery
  // that takes at most 80 ms.
  static std::shared_ptr<Agent> start(const Settings& settings, Runtime runtime);

  // Tells the daemon why this process cannot be sampled. False if there is no daemon to tell.
  static bool refuse(const Settings& settings, Runtime runtime, std::string reason);

  Monitor& monitor() { return monitor_; }
  Ticker& ticker() { return ticker_; }
  Collector& collector() { return collector_; }
  std::uint64_t nextSpanNumber() noexcept {
    return spans_.fetch_add(1, std::memory_order_relaxed) + 1;
  }

 private:
  Agent(const Settings& settings, const Hello& hello);

  Monitor monitor_;
  Ticker ticker_;
  Collector collector_;
  std::atomic<std::uint64_t> spans_ = 0;
};

}  // namespace hotframe::agent
