#include "agent/core/sampling/state_probe.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kLongestQueue = 500ms;

// How long a thread may have computed after a wait, for a hold-up to count as part of that wait.
// Both threads start again at once, and the ticker can be the second by a time slice. But a CPU
// quota also strikes in code that follows a wait, so short hold-ups get a narrow allowance.
Nanos headStart(Nanos heldUp, Nanos interval) {
  return heldUp > kLongestQueue ? 10ms : interval / 10;
}

Descriptor openForReading(const char* path) {
  return Descriptor([path] { return open(path, O_RDONLY | O_CLOEXEC); });
}

std::string_view readFile(const Descriptor& file, std::span<char> buffer) {
  const ssize_t size = pread(file.get(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::optional<std::int64_t> numberAt(std::string_view line, int index) {
  for (; index > 0; --index) {
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos) {
      return std::nullopt;
    }
    line.remove_prefix(space + 1);
  }
  std::int64_t value = 0;
  const auto result = std::from_chars(line.data(), line.data() + line.size(), value);
  return result.ec == std::errc{} ? std::optional(value) : std::nullopt;
}

}  // namespace

StateProbe::StateProbe()
    : stat_(openForReading("/proc/thread-self/stat")),
      schedstat_(openForReading("/proc/thread-self/schedstat")) {
  pthread_getcpuclockid(pthread_self(), &cpuClock_);
  // A fine clock has moved by the time that it is read again.
  const std::array<Nanos, 4> readings{cpuTime(), cpuTime(), cpuTime(), cpuTime()};
  clockIsCoarse_ = (readings[0] == readings[1] || readings[2] == readings[3]) && readStat();
  lastCpu_ = readClock(cpuClock_);
  queuedCharged_ = readQueueing().value_or(Queueing{}).total;
}

StateProbe::Period StateProbe::periodUntil(const Look& look, Nanos interval,
                                           std::uint32_t ticks) const noexcept {
  const Nanos weight = ticks * interval;
  const Nanos consumed = look.cpu - lastCpu_;
  const Nanos offCpu = look.busyTime - lastBusyTime_ - consumed;
  return {weight, consumed, offCpu, std::clamp(offCpu, 0ns, weight - interval)};
}

std::uint32_t StateProbe::ticksInLastWait(const Look& look, Nanos interval,
                                          std::uint32_t ticks) const noexcept {
  const Period period = periodUntil(look, interval, ticks);
  return asleep_ && period.consumed > 0ns && period.consumed < headStart(period.heldUp, interval)
             ? static_cast<std::uint32_t>(period.heldUp / interval)
             : 0;
}

StateProbe::Reading StateProbe::measure(const Look& look, Nanos interval,
                                        std::uint32_t ticks) noexcept {
  const Period period = periodUntil(look, interval, ticks);
  lastBusyTime_ = look.busyTime;
  lastCpu_ = look.cpu;
  // A thread that has not run since it was asleep still is, unless it woke and found no core.
  if (period.consumed == 0ns && asleep_ && !readStat().value_or(Stat{}).wantsCore) {
    return {.state = ThreadState::kBlocked, .sleepsOn = true};
  }
  asleep_ = false;
  Reading reading = measureExactly(period, look.standsStill);
  reading.runnable = inWholeIntervals(reading.runnable, interval, ticks) * interval;
  return reading;
}

std::uint32_t StateProbe::endWait(const Look& look, Nanos interval, std::uint32_t ticks) noexcept {
  lastBusyTime_ = look.busyTime;
  lastCpu_ = look.cpu;
  asleep_ = false;
  const Nanos weight = ticks * interval;
  return inWholeIntervals(chargeQueued(weight, 0ns, weight).value_or(0ns), interval, ticks);
}

// Weights that are whole intervals merge and compress. What is left over goes to a later tick.
std::uint32_t StateProbe::inWholeIntervals(Nanos runnable, Nanos interval,
                                           std::uint32_t most) noexcept {
  if (runnable == 0ns) {
    return 0;
  }
  runnableOwed_ += runnable;
  const auto count = std::clamp<Nanos::rep>((runnableOwed_ + interval / 2) / interval, 0, most);
  runnableOwed_ -= count * interval;
  return static_cast<std::uint32_t>(count);
}

StateProbe::Reading StateProbe::measureExactly(const Period& period, bool standsStill) noexcept {
  const auto [weight, consumed, offCpu, heldUp] = period;
  if (heldUp > kLongestQueue) {
    return {ThreadState::kBlocked};  // stopped or frozen
  }
  // The allowance is what a tick itself takes from a thread on the same core.
  if (offCpu < std::min<Nanos>(40us, weight / 25)) {
    return {ThreadState::kCpu};
  }
  // Where cores are short, the ticker's own waking decides who runs at a tick. So the kernel's
  // counts divide the time, and not the state at this instant.
  const Nanos notComputing = std::min(offCpu, weight);
  if (!standsStill) {
    return {ThreadState::kCpu, chargeQueued(weight, heldUp, notComputing).value_or(heldUp)};
  }

  const std::optional<Stat> stat = readStat();
  if (!stat) {
    // Without /proc, all that can be told is which was commoner since the last tick.
    asleep_ = consumed <= offCpu;
    return {asleep_ ? ThreadState::kBlocked : ThreadState::kCpu};
  }
  // If it runs by now, it has only just woken.
  asleep_ = !stat->wantsCore;
  if (asleep_ || cpuTime() != lastCpu_) {
    return {ThreadState::kBlocked, chargeQueued(weight, 0ns, notComputing).value_or(0ns)};
  }
  // The kernel counts a wait when it is over, so it knows nothing of this one yet.
  if (consumed == 0ns) {
    queuedCharged_ += weight;
    return {ThreadState::kRunnable};
  }
  if (stat->core != sched_getcpu()) {
    queuedCharged_ += notComputing;
    return {ThreadState::kCpu, notComputing};
  }
  // If it wants the ticker's own core, the ticker may be all that keeps it waiting.
  return {ThreadState::kCpu, chargeQueued(weight, heldUp, notComputing).value_or(notComputing)};
}

// The time in which the thread did not compute was spent either queued or asleep, and only the
// kernel's total of queued time can tell which.
std::optional<Nanos> StateProbe::chargeQueued(Nanos weight, Nanos least, Nanos most) noexcept {
  const std::optional<Queueing> queueing = readQueueing();
  if (!queueing) {
    return std::nullopt;
  }
  // If it has kept its core all along, a hypervisor or interrupts took the time.
  if (std::exchange(turns_, queueing->turns) == queueing->turns && cpuTime() != lastCpu_) {
    return most;
  }
  // The kernel counts a wait when it is over, so the two may differ by a few time slices.
  const Nanos slack = std::max<Nanos>(2 * weight, 20ms);
  const Nanos owed = std::clamp(queueing->total - queuedCharged_, -slack, slack);
  const Nanos queued = std::clamp(owed, least, most);
  queuedCharged_ = queueing->total - owed + queued;
  return queued;
}

ThreadState StateProbe::current() const noexcept {
  const Nanos before = readClock(cpuClock_);
  const std::optional<Stat> stat = readStat();
  if (stat && !stat->wantsCore) {
    return ThreadState::kBlocked;
  }
  if (clockIsCoarse_ || readClock(cpuClock_) != before || (stat && stat->core == sched_getcpu())) {
    return ThreadState::kCpu;
  }
  return stat ? ThreadState::kRunnable : ThreadState::kBlocked;
}

std::optional<StateProbe::Stat> StateProbe::readStat() const noexcept {
  // proc(5): the state is field 3 and the processor field 39, after a name that may hold anything.
  std::array<char, 1024> buffer;
  const std::string_view line = readFile(stat_, buffer);
  const std::size_t nameEnd = line.rfind(") ");
  if (nameEnd == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view rest = line.substr(nameEnd + 2);
  return Stat{rest.starts_with('R'), static_cast<int>(numberAt(rest, 39 - 3).value_or(-1))};
}

std::optional<StateProbe::Queueing> StateProbe::readQueueing() const noexcept {
  std::array<char, 96> buffer;
  const std::string_view line = readFile(schedstat_, buffer);
  const Queueing queueing{Nanos(numberAt(line, 1).value_or(0)), numberAt(line, 2).value_or(0)};
  // A kernel that does not keep the counts reports zeros.
  return queueing.turns > 0 ? std::optional(queueing) : std::nullopt;
}

}  // namespace hotframe::agent
