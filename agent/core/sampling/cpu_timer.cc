#include "agent/core/sampling/cpu_timer.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <mutex>
#include <system_error>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// It is ignored by default, so neither an exec nor a program that resets every handler dies of it.
constexpr int kCpuSignal = SIGURG;

// Older kernels raise the signal in the timer interrupt, perhaps in a call that is about to sleep.
#if defined(__x86_64__)
constexpr std::pair kFirstSafeKernel{5, 9};
std::uintptr_t programCounter(const ucontext_t& c) { return c.uc_mcontext.gregs[REG_RIP]; }
#elif defined(__aarch64__)
constexpr std::pair kFirstSafeKernel{5, 16};
std::uintptr_t programCounter(const ucontext_t& c) { return c.uc_mcontext.pc; }
#else
constexpr std::pair kFirstSafeKernel{INT_MAX, 0};
std::uintptr_t programCounter(const ucontext_t& /*context*/) { return 0; }
#endif

void requireSafeKernel() {
  utsname system{};
  uname(&system);
  std::pair release{0, 0};
  std::sscanf(system.release, "%d.%d", &release.first, &release.second);
  if (release < kFirstSafeKernel) {
    throw std::runtime_error("it needs Linux 5.9 on x86-64, or 5.16 on arm64");
  }
}

struct sigaction presentHandler() {
  struct sigaction present {};
  sigaction(kCpuSignal, nullptr, &present);
  return present;
}

struct sigaction earlierHandler;

void passOn(int number, siginfo_t* info, void* context) {
  if (earlierHandler.sa_handler == SIG_DFL || earlierHandler.sa_handler == SIG_IGN) {
    return;
  }
  if ((earlierHandler.sa_flags & SA_SIGINFO) != 0) {
    earlierHandler.sa_sigaction(number, info, context);
  } else {
    earlierHandler.sa_handler(number);
  }
}

}  // namespace

// A blocked signal can outlast its timer, so it points to a slot, and those are never freed.
struct CpuTimer::Slot {
  static std::array<Slot, 4096> all;

  std::atomic<pthread_t> thread;
  std::atomic<Listener*> listener;
};
std::array<CpuTimer::Slot, 4096> CpuTimer::Slot::all;

void CpuTimer::onSignal(int number, siginfo_t* info, void* context) noexcept {
  const auto offset = reinterpret_cast<std::uintptr_t>(info->si_value.sival_ptr) -
                      reinterpret_cast<std::uintptr_t>(Slot::all.data());
  if (info->si_code != SI_TIMER || offset >= sizeof Slot::all) {
    passOn(number, info, context);
    return;
  }
  const Slot& slot = Slot::all[offset / sizeof(Slot)];
  Listener* listener = slot.listener;
  if (listener != nullptr && slot.thread == pthread_self()) {
    const int savedErrno = errno;
    listener->onCpuTick(programCounter(*static_cast<const ucontext_t*>(context)));
    errno = savedErrno;
  }
}

CpuTimer::CpuTimer(Listener& listener, Nanos interval) {
  requireSafeKernel();
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction ours {};
    ours.sa_sigaction = onSignal;
    ours.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    // PHP's timeout leaves its handler by longjmp in some builds, which must not cut this one off.
    sigfillset(&ours.sa_mask);
    sigaction(kCpuSignal, &ours, &earlierHandler);
  });
  if (presentHandler().sa_sigaction != onSignal) {
    throw std::runtime_error("the application has taken SIGURG");
  }
  auto* free = std::ranges::find_if(Slot::all, [](Slot& slot) {
    pthread_t none{};
    return slot.thread.compare_exchange_strong(none, pthread_self());
  });
  if (free == Slot::all.end()) {
    throw std::runtime_error("the process has too many threads");
  }
  slot_ = free;

  pthread_getcpuclockid(pthread_self(), &clock_);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kCpuSignal;
  event.sigev_value.sival_ptr = slot_;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) != 0) {
    slot_->thread = pthread_t{};
    throw std::system_error(errno, std::generic_category(), "cannot create a CPU timer");
  }
  slot_->listener = &listener;
  follow(interval);
}

CpuTimer::~CpuTimer() {
  slot_->listener = nullptr;
  timer_delete(timer_);
  slot_->thread = pthread_t{};
}

void CpuTimer::follow(Nanos interval) noexcept {
  const Nanos before = interval_.load();
  if (interval == before) {
    return;
  }
  if (before == 0ns) {
    claimedUpTo_ = readClock(clock_);
  }
  interval_ = interval;
  arm(yielded_ ? 0ns : interval);
}

bool CpuTimer::yieldSignalIfTaken() noexcept {
  if (!yielded_ && presentHandler().sa_sigaction != onSignal) {
    yielded_ = true;
    arm(0ns);
  }
  return yielded_;
}

// Always relative. A time that has passed would raise the signal now, whatever the thread is doing.
void CpuTimer::arm(Nanos interval) noexcept {
  const itimerspec schedule{.it_interval = toTimespec(interval), .it_value = toTimespec(interval)};
  timer_settime(timer_, 0, &schedule, nullptr);
}

CpuTimer::Claim CpuTimer::claim(Nanos atLeast) noexcept {
  const Nanos interval = interval_;
  Nanos from = claimedUpTo_;
  const Nanos unclaimed = readClock(clock_) - from;
  if (interval == 0ns || unclaimed < std::max(interval, atLeast)) {
    return {};
  }
  const auto count =
      static_cast<std::uint32_t>(std::min<Nanos::rep>(unclaimed / interval, INT_MAX));
  return claimedUpTo_.compare_exchange_strong(from, from + count * interval)
             ? Claim{count * interval, count}
             : Claim{};
}

}  // namespace hotframe::agent
