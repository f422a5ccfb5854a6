// While the dial is above zero, fails every allocation of the speed meter's thread, and counts it.
#include <sched.h>
#include <sys/syscall.h>

#include <new>

#include "dial.h"

static thread_local bool measures = false;

extern "C" int sched_getaffinity(pid_t pid, std::size_t size, cpu_set_t* cores) noexcept {
  measures = pid == 0 && ::gettid() != ::getpid();
  return ::syscall(SYS_sched_getaffinity, pid, size, cores) < 0 ? -1 : 0;
}

void* operator new(std::size_t size) {
  if (measures && *kDial > 0) {
    *kDial = *kDial + 1;
    throw std::bad_alloc();
  }
  return std::malloc(size);
}
