#include "daemon/store/scan/jobs.h"

#include <absl/cleanup/cleanup.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>

namespace hotframe {

int Jobs::threadsForAQuestion() {
  cpu_set_t cores;
  const int count =
      ::sched_getaffinity(::getpid(), sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return count == 1 ? 0 : std::min(count, 3);
}

void Jobs::run(std::function<void()> job, std::size_t mostThreads) {
  running_.remove_if([](std::future<void>& each) {
    const bool hasEnded = each.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
    if (hasEnded) {
      each.get();
    }
    return hasEnded;
  });
  if (spare_.fetch_sub(1) <= 0 || running_.size() >= mostThreads) {
    ++spare_;
    job();
    return;
  }
  // It is deferred only if the system has no thread to give.
  running_.push_back(
      std::async(std::launch::async | std::launch::deferred, [this, own = std::move(job)] {
        const absl::Cleanup giveBack = [this] { ++spare_; };
        own();
      }));
}

void Jobs::wait() {
  for (; !running_.empty(); running_.pop_front()) {
    running_.front().get();
  }
}

}  // namespace hotframe
