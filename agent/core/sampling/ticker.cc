#include "agent/core/sampling/ticker.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>

#include "agent/core/os/confinement.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// With the default time slice, a ticker that shares a core with PHP often runs only once PHP
// sleeps, and then blames the sleep. Kernels before 6.12 accept the request and ignore it.
void askForShortTimeSlices() {
  // systemd counts sched_setattr among @resources, which many units forbid.
  if (systemCallsAreFiltered()) {
    return;
  }
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
      attributes.policy == SCHED_OTHER) {
    attributes.runtime = Nanos(100us).count();
    syscall(SYS_sched_setattr, 0, &attributes, 0);
  }
}

}  // namespace

// PHP and other extensions take real-time signals from the bottom, and Valgrind from the top.
// No handler is installed: the signal is aimed at a thread that blocks it and waits for it.
int Ticker::signalNumber() noexcept { return SIGRTMAX - 3; }

Ticker::Ticker(Monitor& monitor, Nanos interval, std::uint64_t seed)
    : monitor_(monitor),
      process_(getpid()),
      wantedInterval_(interval),
      interval_(interval),
      random_(seed) {
  shiftPhase();
  thread_.emplace("hotframe-tick", [this] { run(); });
  setUpError_.wait(kSettingUp);
  if (setUpError_ != 0) {
    throw std::system_error(setUpError_, std::generic_category(), "cannot create a timer");
  }
}

// The thread lives as long as anyone could ring. A signal aimed at a thread id that has been given
// to another thread would end the process.
Ticker::~Ticker() {
  stopping_ = true;
  // The timer's signal is reserved, while the doorbell fails once the user's queue is full.
  armAt(1ns);
  thread_.reset();
  timer_delete(timer_);
}

int Ticker::createTimer() noexcept {
  threadId_ = static_cast<pid_t>(syscall(SYS_gettid));
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signalNumber();
  event._sigev_un._tid = threadId_;
  return timer_create(CLOCK_MONOTONIC, &event, &timer_) == 0 ? 0 : errno;
}

void Ticker::setInterval(Nanos interval) noexcept {
  if (wantedInterval_.exchange(interval) != interval) {
    ring();
  }
}

void Ticker::threadBecameIdle(Instant now, bool forLong) noexcept {
  const Nanos interval = interval_;
  // A tick that is due has to reach the ticker, which accounts for it.
  if (--busyThreads_ == 0 && forLong && interval != 0ns &&
      nextTick_.load() > now.time_since_epoch()) {
    // Requests that come at a fixed rate could otherwise miss every tick. The generator is the
    // ticker's, so the clock's last digits serve.
    constexpr std::uint64_t kScramble = 0x9e3779b97f4a7c15;
    phase_ = Nanos((static_cast<std::uint64_t>(now.time_since_epoch().count()) * kScramble >> 16) %
                   static_cast<std::uint64_t>(interval.count()));
    park();
  }
}

void Ticker::wakeCollector() noexcept {
  if (!collectorWanted_.exchange(true)) {
    ring();
  }
}

Nanos Ticker::arrears() const noexcept {
  const Nanos interval = interval_;
  const Nanos due = nextTick_;
  const Nanos late = Clock::now().time_since_epoch() - due;
  return interval == 0ns || due == 0ns || late < 0ns ? 0ns : late / interval * interval;
}

void Ticker::watch(int socket) const noexcept {
  const f_owner_ex owner{F_OWNER_TID, threadId_};
  if (fcntl(socket, F_SETOWN_EX, &owner) == 0 && fcntl(socket, F_SETSIG, signalNumber()) == 0) {
    fcntl(socket, F_SETFL, O_NONBLOCK | O_ASYNC);
  }
}

void Ticker::ring() const noexcept { syscall(SYS_tgkill, process_, threadId_, signalNumber()); }

void Ticker::run() noexcept {
  askForShortTimeSlices();
  setUpError_ = createTimer();
  setUpError_.notify_one();
  if (setUpError_ != 0) {
    return;
  }

  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, signalNumber());
  while (!stopping_) {
    // Not sigwaitinfo, which reports the doorbell as if kill() had sent it.
    siginfo_t signal{};
    if (syscall(SYS_rt_sigtimedwait, &wanted, &signal, nullptr, _NSIG / 8) < 0 || stopping_) {
      continue;
    }
    if (signal.si_code == SI_TIMER) {
      onTimer();
    } else if (signal.si_code > 0) {
      monitor_.wake();  // the socket
    } else if (signal.si_code != SI_TKILL) {
      // Sent to the whole process, so it is the application's.
      syscall(SYS_tgkill, process_, process_, signalNumber());
    }
    // After any signal, in case the doorbell failed.
    answerDoorbell();
  }
}

void Ticker::onTimer() noexcept {
  const Nanos interval = interval_.load();
  if (interval == 0ns) {
    armAt(0ns);
    return;
  }
  // Ticks are counted by the clock. The signal's own count of overruns ends when it is dequeued,
  // which is just before a stop or a CPU quota holds the thread up.
  const Instant now = Clock::now();
  const Nanos due = nextTick_.load();
  if (due == 0ns) {
    return;
  }
  if (now.time_since_epoch() < due) {
    armAt(due);  // two threads have armed the timer at once, and it has the other's time
    return;
  }
  const auto count = static_cast<std::uint32_t>(
      std::min<Nanos::rep>((now.time_since_epoch() - due) / interval + 1, INT_MAX));
  const Nanos next = due + count * interval;
  nextTick_.store(next, std::memory_order_relaxed);

  bool needsCollector = false;
  bool traffic = false;
  monitor_.forEachThread([&](SampledThread& thread) {
    needsCollector |= thread.tick(now, interval, count);
    traffic |= thread.busy() || now - thread.lastBusy() < kSteadyGap;
  });
  if (needsCollector) {
    monitor_.wake();
  }

  if (!traffic) {
    shiftPhase();
    park();
  } else {
    // Each period still gets exactly one tick, so weights keep adding up to the elapsed time.
    const Nanos period = next - phase_.load();
    driftPhase();
    armAt(period + phase_.load());
  }
}

void Ticker::answerDoorbell() noexcept {
  if (collectorWanted_.load() && collectorWanted_.exchange(false)) {
    monitor_.wake();
  }
  const Nanos wanted = wantedInterval_;
  if (wanted != interval_.load()) {
    parked_ = false;
    interval_ = wanted;
    shiftPhase();
    armAfter(Clock::now());
    monitor_.forEachThread([&](SampledThread& thread) { thread.setInterval(wanted); });
  }
}

void Ticker::shiftPhase() noexcept {
  phase_ = Nanos(std::uniform_int_distribution<Nanos::rep>(0, interval_.load().count())(random_));
}

// Ticks at equal distances fall in step with a periodic program, and see one part of its cycle many
// times in a row. The phase is mirrored at the ends of the period, so that all stay equally likely.
void Ticker::driftPhase() noexcept {
  const Nanos interval = interval_;
  const Nanos::rep most = interval.count() / 4;
  const Nanos moved = std::chrono::abs(
      phase_.load() + Nanos(std::uniform_int_distribution<Nanos::rep>(-most, most)(random_)));
  phase_ = interval - std::chrono::abs(interval - moved);
}

void Ticker::armAfter(Instant now) noexcept {
  const Nanos interval = interval_;
  if (interval == 0ns) {
    armAt(0ns);
    return;
  }
  const Nanos phase = phase_;
  armAt((now.time_since_epoch() + interval - phase) / interval * interval + phase);
}

void Ticker::armAt(Nanos time) noexcept {
  const itimerspec schedule{.it_interval = {}, .it_value = toTimespec(time)};
  nextTick_ = time;
  timer_settime(timer_, TIMER_ABSTIME, &schedule, nullptr);
}

void Ticker::park() noexcept {
  // Disarmed before it is announced, or this could undo a thread's resume().
  armAt(0ns);
  parked_.store(true);
  if (busyThreads_ > 0) {
    resume();
  }
}

}  // namespace hotframe::agent
