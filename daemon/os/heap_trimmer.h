// Makes a long-lived process give freed memory back to the system. By itself glibc keeps the most
// that each thread has ever needed.
#pragma once

#include <chrono>

namespace hotframe {

class HeapTrimmer {
 public:
  // Make it before any thread starts, since it changes the allocator's settings.
  HeapTrimmer();

  // Call it often. It works every ten seconds, so that a run of queries reuses its pages.
  void tick();

 private:
  std::chrono::steady_clock::time_point trimmed_ = std::chrono::steady_clock::now();
};

}  // namespace hotframe
