#include "agent/core/sampling/ticker.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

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

Ticker::Ticker(Monitor& monitor, Nanos interval)
    : monitor_(monitor), process_(getpid()), wantedInterval_(interval), interval_(interval) {
  // The thread must not wait for a signal before it is certain that one can end it.
  const std::lock_guard lock(starting_);
  stopping_ = true;
  thread_.emplace("hotframe-tick", [this] { run(); });
  threadId_ = threadOfClock(thread_->cpuClock());
  lastCall_.emplace(CLOCK_MONOTONIC, SignalTimer::Target{threadId_, signalNumber(), nullptr});
  stopping_ = false;
}

// The thread lives as long as anyone could ring. A signal aimed at a thread id that has been given
// to another thread would end the process.
Ticker::~Ticker() {
  stopping_ = true;
  lastCall_->armAt(1ns);
  thread_.reset();
}

std::shared_ptr<SampledThread> Ticker::admit(std::unique_ptr<Interpreter> interpreter) {
  return monitor_.admit([&](std::uint32_t number) {
    return std::make_shared<SampledThread>(std::move(interpreter), number, threadId_,
                                           signalNumber(), interval_);
  });
}

void Ticker::setInterval(Nanos interval, Nanos whenWatched) noexcept {
  const bool watchChanges = watchInterval_.exchange(whenWatched) != whenWatched;
  if (wantedInterval_.exchange(interval) != interval || watchChanges) {
    announceIntervals();
  }
}

void Ticker::announceIntervals() noexcept {
  intervalsHaveChanged_ = true;
  ring();
}

void Ticker::wakeCollector() noexcept {
  if (!collectorWanted_.exchange(true)) {
    ring();
  }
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
  starting_.lock();
  starting_.unlock();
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
      onTimer(signal.si_value.sival_ptr);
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

// The signal can outlast its thread, so its address is only compared.
void Ticker::onTimer(const void* owner) noexcept {
  bool needsCollector = false;
  monitor_.forEachThread(
      [&](SampledThread& thread) { needsCollector |= &thread == owner && thread.onTimer(); });
  if (needsCollector) {
    monitor_.wake();
  }
}

void Ticker::answerDoorbell() noexcept {
  if (collectorWanted_.load() && collectorWanted_.exchange(false)) {
    monitor_.wake();
  }
  if (intervalsHaveChanged_.load() && intervalsHaveChanged_.exchange(false)) {
    interval_ = wantedInterval_.load();
    monitor_.forEachThread(
        [&](SampledThread& thread) { thread.setInterval(interval_, watchInterval_); });
  }
}

}  // namespace hotframe::agent
