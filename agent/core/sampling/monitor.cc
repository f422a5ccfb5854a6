#include "agent/core/sampling/monitor.h"

#include <algorithm>
#include <thread>

namespace hotframe::agent {

void Monitor::dismiss(SampledThread& thread) noexcept {
  // The collector reads an interpreter only under this lock, which is now kept for good.
  while (!thread.notes().try_lock()) {
    std::this_thread::yield();
  }
  const std::lock_guard lock(mutex_);
  thread.leave();
  std::erase_if(threads_, [&](const auto& present) { return present.get() == &thread; });
}

std::vector<std::shared_ptr<SampledThread>> Monitor::takeArrivals() {
  const std::lock_guard lock(mutex_);
  return std::exchange(arrivals_, {});
}

bool Monitor::hasLeft(const SampledThread& thread) {
  const std::lock_guard lock(mutex_);
  return std::ranges::none_of(threads_,
                              [&](const auto& present) { return present.get() == &thread; });
}

bool Monitor::waitUntil(Instant deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [this] { return woken_ || stopping_; });
  woken_ = false;
  return !stopping_;
}

bool Monitor::waitForWork(Instant since, Instant deadlineIfDozing) {
  std::unique_lock lock(mutex_);
  collectorAsleep_.store(true);
  bool dozing = false;
  const auto rests = [&](const auto& thread) {
    return (!thread->busy() || (dozing = thread->isDozing())) && thread->lastBusy() <= since;
  };
  const auto wanted = [this] { return woken_ || stopping_; };
  if (arrivals_.empty() && std::ranges::all_of(threads_, rests)) {
    if (dozing) {
      changed_.wait_until(lock, deadlineIfDozing, wanted);
    } else {
      changed_.wait(lock, wanted);
    }
  }
  collectorAsleep_.store(false);
  woken_ = false;
  return !stopping_;
}

void Monitor::wake() noexcept {
  {
    const std::lock_guard lock(mutex_);
    woken_ = true;
  }
  changed_.notify_one();
}

void Monitor::stop() noexcept {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
}

}  // namespace hotframe::agent
