// Where the sampled threads meet the agent's own: a mutex, a condition variable that the collector
// sleeps on, and each thread's bounded buffer. A sampled thread takes the mutex when it arrives and
// when it leaves, and never for a sample or a request.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "agent/core/sampling/sampled_thread.h"

namespace hotframe::agent {

class Monitor {
 public:
  // `make` gets the thread's number.
  template <typename Make>
  std::shared_ptr<SampledThread> admit(const Make& make) {
    const std::lock_guard lock(mutex_);
    arrivals_.push_back(make(admitted_++));
    return threads_.emplace_back(arrivals_.back());
  }
  // Afterwards no other thread touches its interpreter. Its events are still delivered.
  void dismiss(SampledThread& thread) noexcept;

  template <typename Visit>
  void forEachThread(const Visit& visit) {
    const std::lock_guard lock(mutex_);
    for (const std::shared_ptr<SampledThread>& thread : threads_) {
      visit(*thread);
    }
  }

  template <typename Action>
  void withoutTicker(const Action& action) {
    const std::lock_guard lock(mutex_);
    action();
  }

  // The threads admitted since the last call. The collector keeps each until it has left.
  std::vector<std::shared_ptr<SampledThread>> takeArrivals();
  bool hasLeft(const SampledThread& thread);

  // The collector. False once the agent is stopping.
  bool waitUntil(Instant deadline);
  // Returns at once if a thread has worked after `since`. It has no deadline unless one is dozing.
  bool waitForWork(Instant since, Instant deadlineIfDozing);

  // A sampled thread, after it has become busy or woken from a doze.
  // True if it must have the collector woken.
  bool claimSleepingCollector() noexcept {
    return collectorAsleep_.load() && collectorAsleep_.exchange(false);
  }
  void wake() noexcept;
  void stop() noexcept;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<SampledThread>> threads_;
  std::vector<std::shared_ptr<SampledThread>> arrivals_;
  std::uint32_t admitted_ = 0;
  bool woken_ = false;
  bool stopping_ = false;
  alignas(64) std::atomic<bool> collectorAsleep_ = false;
};

}  // namespace hotframe::agent
