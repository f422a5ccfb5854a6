// Lets one question use several cores. A job gets a thread while the question has one to spare,
// and otherwise runs at once. So jobs can start others, and nothing queues up.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <list>

namespace hotframe {

class Jobs {
 public:
  // How many threads a question may start. Each can hold a block in memory.
  static int threadsForAQuestion();

  explicit Jobs(std::atomic<int>& spareThreads) : spare_(spareThreads) {}

  // These two throw what a job threw. The destructor waits too.
  void run(std::function<void()> job, std::size_t mostThreads = SIZE_MAX);
  void wait();

 private:
  std::atomic<int>& spare_;
  std::list<std::future<void>> running_;
};

}  // namespace hotframe
