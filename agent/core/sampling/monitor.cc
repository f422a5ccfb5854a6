#include "agent/core/sampling/monitor.h"

#include <algorithm>
#include <thread>

namespace hotframe::agent {

std::shared_ptr<SampledThread> Monitor::admit(std::unique_ptr<Interpreter> interpreter) {
  const std::lock_guard lock(mutex_);
  auto thread = std::make_shared<SampledThread>(std::move(interpreter), admitted_++);
  arrivals_.push_back(thread);
  threads_.push_back(thread);
  return thread;
}

void Monitor::dismiss(SampledThread& thread, Nanos tickerArrears) noexcept {
  // The collector reads an interpreter only under this lock, which is now kept for good.
  while (!thread.notes().try_lock()) {
    std::this_thread::yield();
  }
  const std::lock_guard lock(mutex_);
  thread.loseUnsampled(tickerArrears);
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

bool Monitor::waitForWork(Instant idleSince) {
  std::unique_lock lock(mutex_);
  collectorAsleep_.store(true);
  const auto idle = [&](const auto& thread) {
    return !thread->busy() && thread->lastBusy() <= idleSince;
  };
  if (arrivals_.empty() && std::ranges::all_of(threads_, idle)) {
    changed_.wait(lock, [this] { return woken_ || stopping_; });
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
