// A thread that the application's signals never land on.
#pragma once

#include <pthread.h>

#include <functional>

#include "agent/core/os/clock.h"

namespace hotframe::agent {

class AgentThread {
 public:
  // Throws std::system_error. `body` must let no exception out.
  AgentThread(const char* name, std::function<void()> body);
  ~AgentThread();
  AgentThread(const AgentThread&) = delete;
  AgentThread& operator=(const AgentThread&) = delete;

  // Whether the calling thread is one of these.
  static bool isCurrent() noexcept;

  // False if the thread has not ended within `patience`.
  bool join(Nanos patience) noexcept;
  clockid_t cpuClock() const noexcept { return cpuClock_; }

 private:
  const char* name_;
  std::function<void()> body_;
  pthread_t thread_{};
  clockid_t cpuClock_{};
  bool joined_ = false;
};

}  // namespace hotframe::agent
