// Counts the dial down with each allocation of a thread that has begun to answer a question about
// stacks. From the last on, all of that thread's allocations fail for 20 ms.
#include <sched.h>
#include <sys/syscall.h>

#include <chrono>
#include <new>

#include "dial.h"

static thread_local bool answers = false;
static thread_local std::chrono::steady_clock::time_point failsUntil;

// A question asks for its process's cores, and other code for its own thread's.
extern "C" int sched_getaffinity(pid_t pid, std::size_t size, cpu_set_t* cores) {
  answers = answers || pid == ::getpid();
  CPU_ZERO_S(size, cores);
  return ::syscall(SYS_sched_getaffinity, pid, size, cores) < 0 ? -1 : 0;
}

void* operator new(std::size_t size) {
  const auto now = std::chrono::steady_clock::now();
  if (answers && *kDial > 0 && (*kDial = *kDial - 1) == 0) {
    failsUntil = now + std::chrono::milliseconds(20);
  }
  if (now < failsUntil) {
    throw std::bad_alloc();
  }
  return std::malloc(size);
}
