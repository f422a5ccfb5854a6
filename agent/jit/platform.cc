// UNTRIED: only the forms for Linux have been run. Those for macOS, FreeBSD and NetBSD have been
// compiled, and the others are written from their systems' manuals.
#include "agent/jit/platform.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <ctime>

#if defined(__linux__)
#include <sys/syscall.h>
#elif defined(__FreeBSD__) || defined(__DragonFly__)
#include <pthread_np.h>
#elif defined(__NetBSD__)
#include <lwp.h>
#endif

namespace hotframe::jit {

std::uint32_t threadId() noexcept {
#if defined(__linux__)
  return static_cast<std::uint32_t>(syscall(SYS_gettid));
#elif defined(__APPLE__)
  std::uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return static_cast<std::uint32_t>(id);
#elif defined(__FreeBSD__) || defined(__DragonFly__)
  return static_cast<std::uint32_t>(pthread_getthreadid_np());
#elif defined(__NetBSD__)
  return static_cast<std::uint32_t>(_lwp_self());
#elif defined(__OpenBSD__)
  return static_cast<std::uint32_t>(getthrid());
#else
#error "Add this system's way to get a thread's id"
#endif
}

std::uint64_t monotonicTime() noexcept {
  timespec time{};
#if defined(__APPLE__)
  clock_gettime(CLOCK_UPTIME_RAW, &time);  // mach_absolute_time, which its profilers use
#else
  clock_gettime(CLOCK_MONOTONIC, &time);
#endif
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

// By number, since macOS has no <elf.h>.
std::uint32_t elfMachine() noexcept {
#if defined(__x86_64__)
  return 62;
#elif defined(__aarch64__)
  return 183;
#elif defined(__i386__)
  return 3;
#elif defined(__arm__)
  return 40;
#elif defined(__powerpc64__)
  return 21;
#elif defined(__s390x__)
  return 22;
#elif defined(__riscv)
  return 243;
#else
#error "Add this processor's ELF machine number"
#endif
}

int openStreamSocket() noexcept {
#if defined(__APPLE__)
  const int number = socket(AF_UNIX, SOCK_STREAM, 0);
  if (number >= 0) {
    fcntl(number, F_SETFD, FD_CLOEXEC);
    fcntl(number, F_SETFL, O_NONBLOCK);
  }
  return number;
#else
  return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
#endif
}

}  // namespace hotframe::jit
