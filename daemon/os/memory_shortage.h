// For work that must go on although an allocation has failed, as one can under a limit on memory.
#pragma once

#include <chrono>
#include <new>
#include <thread>

namespace hotframe {

// Begins the work again each time that it runs out of memory, since another thread may free some.
void retryWhileOutOfMemory(const auto& work) {
  for (;;) {
    try {
      work();
      return;
    } catch (const std::bad_alloc&) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }
}

}  // namespace hotframe
