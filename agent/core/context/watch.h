// The daemon's order to sample some requests at a shorter interval, for "hotframe watch". The
// collector posts it here, and the sampled threads read it. agent.proto describes its members.
#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "agent/core/os/clock.h"

namespace hotframe::agent {

// While the agent is within its budget.
inline constexpr Nanos kWatchInterval = std::chrono::milliseconds(1);

struct Watch {
  Instant until{};
  std::string service{};
  std::string route{};
  std::string path{};
  std::string id{};
};

class WatchBoard {
 public:
  void post(Watch watch) noexcept {
    const std::lock_guard lock(mutex_);
    watch_ = std::move(watch);
    ++version_;
  }

  // Brings a thread's copy up to date, unless it would have to wait. True if that has changed it.
  bool refresh(Watch& copy, std::uint32_t& version) noexcept {
    if (version == version_.load(std::memory_order_relaxed)) [[likely]] {
      return false;
    }
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
      return false;
    }
    version = version_;
    try {
      copy = watch_;
    } catch (const std::bad_alloc&) {
      copy.until = {};
    }
    return true;
  }

 private:
  std::mutex mutex_;
  Watch watch_;
  std::atomic<std::uint32_t> version_ = 0;
};

}  // namespace hotframe::agent
