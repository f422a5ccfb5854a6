#include "agent/core/sampling/cpu_timer.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <mutex>
#include <stdexcept>

#include "agent/core/os/chance.h"
#include "agent/core/os/kept_errno.h"
#include "agent/core/sampling/fine_timer.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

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

// The fine timer runs only on x86-64, whose instruction for that leaves the return address in rcx.
bool returnsFromSystemCall([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return context.uc_mcontext.gregs[REG_RCX] == context.uc_mcontext.gregs[REG_RIP];
#else
  return true;
#endif
}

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
  sigaction(CpuTimer::kSignal, nullptr, &present);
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

// Zero, which would stop a timer, only for zero.
Nanos randomPartOf(Nanos whole) {
  Chance chance(Clock::now().time_since_epoch().count());
  return whole - Nanos(chance.below(std::max(whole, 1ns).count()));
}

Nanos timeInKernel(clockid_t clock) {
  return readClock(chargedClock(clock)) - readClock(chargedUserClock(clock));
}

}  // namespace

// A signal can outlast its timer, so the handler finds that through a slot, which is never freed.
struct CpuTimer::Slot {
  static std::array<Slot, 4096> all;

  static Slot* find(pthread_t wanted) noexcept {
    const auto found =
        std::ranges::find(all, wanted, [](Slot& slot) { return slot.thread.load(); });
    return found != all.end() ? &*found : nullptr;
  }
  // A thread keeps its slot, also in a forked child. A new thread with its address inherits it.
  static Slot& ofThisThread();
  void lendStack() noexcept;

  std::atomic<pthread_t> thread;
  std::atomic<CpuTimer*> timer;
  std::atomic<int> fineTimer;  // 0 for none
  void* stack;
};
// Or every process would touch all its pages as it loads the agent.
constinit std::array<CpuTimer::Slot, 4096> CpuTimer::Slot::all{};

CpuTimer::Slot& CpuTimer::Slot::ofThisThread() {
  for (Slot& slot : all) {
    pthread_t owner{};
    if (slot.thread.compare_exchange_strong(owner, pthread_self()) || owner == pthread_self()) {
      slot.timer = nullptr;
      slot.fineTimer = 0;
      return slot;
    }
  }
  throw std::runtime_error("the process has too many threads");
}

// The handler must not need room on the thread's stack, which may be a fiber's and nearly full.
void CpuTimer::Slot::lendStack() noexcept {
  constexpr std::size_t kBytes = std::size_t{128} << 10;
  stack_t present{};
  if (sigaltstack(nullptr, &present) != 0 || (present.ss_flags & SS_DISABLE) == 0) {
    return;
  }
  if (stack == nullptr || stack == MAP_FAILED) {
    stack = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (stack != MAP_FAILED) {
    const stack_t ours{.ss_sp = stack, .ss_flags = 0, .ss_size = kBytes};
    sigaltstack(&ours, nullptr);
  }
}

void CpuTimer::onSignal(int number, siginfo_t* info, void* context) noexcept {
  const bool isCoarse = info->si_code == SI_TIMER && info->si_value.sival_ptr == Slot::all.data();
  const Slot* slot = isCoarse || info->si_code == POLL_IN ? Slot::find(pthread_self()) : nullptr;
  if (!isCoarse && (slot == nullptr || info->si_fd != slot->fineTimer)) {
    passOn(number, info, context);
  } else if (CpuTimer* timer = slot != nullptr ? slot->timer.load() : nullptr) {
    const KeptErrno kept;
    if (const Nanos weight = timer->weightOf(*info, context); weight > 0ns) {
      timer->listener_.onCpuTick(
          {weight, programCounter(*static_cast<const ucontext_t*>(context)), context});
    }
    // At equal distances its signals would fall in step with a periodic program.
    if (const Nanos interval = timer->interval_; !isCoarse && timer->isFine_) {
      setFineTimer(info->si_fd, interval * 3 / 4 + randomPartOf(interval / 2));
    }
  }
}

// The fine timer is blind to system calls and page faults, which are thus left to the other. The
// kernel's remaining time goes to interrupts and signals. Those strike all code alike, so their few
// heavy samples would add only noise.
Nanos CpuTimer::weightOf(const siginfo_t& info, const void* context) noexcept {
  const Nanos interval = interval_;
  if (info.si_code != SI_TIMER || interval == 0ns) {
    return interval;
  }
  if (!isFine_) {
    return (Nanos::rep{1} + info.si_overrun) * interval;
  }
  const Nanos weight =
      (timeInKernel(clock_) - inKernel_.load() + interval / 2) / interval * interval;
  inKernel_ = inKernel_.load() + weight;
  constexpr long kManyFaults = 16;
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  const bool faults = usage.ru_minflt - pageFaults_.exchange(usage.ru_minflt) >= kManyFaults;
  return faults || returnsFromSystemCall(*static_cast<const ucontext_t*>(context)) ? weight : 0ns;
}

CpuTimer::CpuTimer(Listener& listener, Nanos interval)
    : slot_(Slot::ofThisThread()), listener_(listener) {
  requireSafeKernel();
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction ours {};
    ours.sa_sigaction = onSignal;
    ours.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    // PHP's timeout leaves its handler by longjmp in some builds, which must not cut this one off.
    sigfillset(&ours.sa_mask);
    sigaction(kSignal, &ours, &earlierHandler);
  });
  if (signalIsTaken()) {
    throw std::runtime_error("the application has taken SIGURG");
  }
  pthread_getcpuclockid(pthread_self(), &clock_);
  timer_.emplace(chargedClock(clock_),
                 SignalTimer::Target{threadOfClock(clock_), kSignal, Slot::all.data()});
  slot_.lendStack();
  slot_.timer = this;
  follow(interval);
}

CpuTimer::~CpuTimer() { slot_.timer = nullptr; }

// The first signal comes at a random point, so that a short process is sampled in proportion.
// The times are relative: one that has passed would raise the signal whatever the thread is doing.
void CpuTimer::follow(Nanos interval) noexcept {
  interval = yielded_ ? 0ns : interval;
  const bool wantsFine = interval > 0ns && interval < kernelTick_;
  if (wantsFine && !fineTimer_) {
    fineTimer_ = openFineTimer(threadOfClock(clock_), kSignal);
    slot_.fineTimer = std::max(fineTimer_.get(), 0);
  }
  interval_ = interval;
  if (fineTimer_) {
    inKernel_ = timeInKernel(clock_);
    isFine_ = wantsFine;
    setFineTimer(fineTimer_.get(), randomPartOf(std::max(interval, 1ns)));
    runFineTimer(fineTimer_.get(), wantsFine);
  }
  timer_->repeat(randomPartOf(interval), interval);
}

void CpuTimer::yield() noexcept {
  yielded_ = true;
  follow(0ns);
}

bool CpuTimer::signalIsTaken() noexcept { return presentHandler().sa_sigaction != onSignal; }

}  // namespace hotframe::agent
