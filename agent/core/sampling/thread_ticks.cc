// How a SampledThread's time becomes notes: by its CPU timer's signal, by the ticker, and in a
// doze.
#include <algorithm>
#include <climits>
#include <mutex>

#include "agent/core/os/kept_errno.h"
#include "agent/core/sampling/sampled_thread.h"

namespace hotframe::agent {

using namespace std::chrono_literals;

void SampledThread::onCpuTick(const CpuTimer::Tick& tick) noexcept {
  const Instant now = Clock::now();
  const Nanos cpu = readClock(CLOCK_THREAD_CPUTIME_ID);
  cpuAtSignal_.store(cpu, std::memory_order_relaxed);
  // If they were missing, the ticker has stood in.
  if (signalsAreMissing_.exchange(false, std::memory_order_relaxed) || !busy()) {
    return;
  }
  std::atomic_ref(memory().head.lastTick).store(now, std::memory_order_relaxed);
  Ticks ticks{.first = now,
              .weight = std::max(interval(), cpuTimer_->resolution()),
              .request = span_,
              .count = 1,
              .state = ThreadState::kCpu,
              .epoch = epoch_,
              .clocks = spanClocks(now, cpu)};
  observe(ticks.clocks);
  schedule_.thinOut(now);
  // Without the lock it is mostly the agent that is at work. The other samples make up for this
  // one.
  if (std::unique_lock lock(notes_, std::try_to_lock); lock) {
    const NotedStack stack = interpreter_->noteInSignal(signalledFrames_, tick.context);
    owe(ThreadState::kRunnable, Nanos(runnableOfComputing_.exchange(0, std::memory_order_relaxed)));
    addOwed(ticks, stack);
    ticks.address = withAddresses_ ? tick.programCounter : 0;
    addNote(ticks, ThreadState::kCpu, tick.weight, stack);
    lock.unlock();
    interpreter_->interruptAt(tick.programCounter);
  }
  addOwnCost(Clock::now() - now);
}

bool SampledThread::onTimer() noexcept {
  const Instant now = Clock::now();
  const TickSchedule::Due due = schedule_.take(now);
  if (due.count == 0) {
    return false;
  }
  const Instant since = busySince();
  if (since == Instant{}) {
    schedule_.shiftPhase(now);
  }
  // The tick that woke the ticker belongs to whatever the thread is doing now. Overdue ones fell
  // earlier, perhaps in requests that are over, or between requests.
  const auto own = std::clamp<Nanos::rep>((now - since) / due.interval + 1, 1, due.count);
  if (since == Instant{} || isDozing() ||
      tick(now, due.interval, static_cast<std::uint32_t>(own))) {
    schedule_.rest();
    resumeIfWanted(Clock::now());
  } else {
    schedule_.goOn(due);
  }
  return crowded_.load(std::memory_order_relaxed) && crowded_.exchange(false);
}

bool SampledThread::tick(Instant now, Nanos interval, std::uint32_t count) noexcept {
  std::atomic_ref(memory().head.lastTick).store(now, std::memory_order_relaxed);
  if (probe_.clockIsCoarse()) {
    takeNote(-1ns);
    const ThreadState state = probe_.current();
    owe(state, count * interval);
    ++gaps_;  // so that the samples are not scaled to that clock
    if (std::unique_lock lock(notes_, std::try_to_lock); lock) {
      addOwed(lastTickAt(now, probe_.cpuTime(), interval), noted_);
      beforeInterrupt(state, cpuAtTick() + (state == ThreadState::kCpu ? count * interval : 0ns));
      lock.unlock();
      interpreter_->interrupt();
    }
    return false;
  }
  StateProbe::Look look{busyTime(now), probe_.cpuTime(), false};
  look.standsStill = probe_.cpuTime() == look.cpu;
  checkSignals(look.cpu);

  const auto noteIfStill = [&] {
    if (look.standsStill && look.cpu != cpuAtNote_) {
      takeNote(look.cpu);
      look.standsStill = probe_.cpuTime() == look.cpu;
    }
  };
  // A wait can end while the whole process is stopped or throttled. The thread then runs on before
  // the ticker can look, so that time goes to the last note.
  const std::uint32_t inLastWait =
      notedSpan_ == span_ ? probe_.ticksInLastWait(look, interval, count) : 0;
  if (inLastWait == 0) {
    noteIfStill();  // first, since a short wait would be over once the state has been read
  }
  StateProbe::Reading reading = probe_.measure(look, interval, count);
  // The collector has just woken too, and finds the notes overdue.
  if (const auto lock = inLastWait > 0 ? notes_.lockPatiently() : std::unique_lock<NoteBook>()) {
    count -= inLastWait;
    addNote(lastTickAt(now - count * interval, look.cpu, interval),
            reading.state == ThreadState::kCpu ? ThreadState::kRunnable : reading.state,
            inLastWait * interval, noted_);
    reading.runnable = std::max(reading.runnable - inLastWait * interval, 0ns);
  }
  noteIfStill();

  const bool bySignals = signalsCome();
  placeRunnable(reading, bySignals ? interval : 0ns);
  if (reading.state != ThreadState::kCpu || !bySignals) {
    owe(reading.state, count * interval - reading.runnable);
  }
  // A note of a thread that runs on can be torn.
  if (!look.standsStill) {
    cpuAtNote_ = -1ns;
    if (bySignals) {
      return false;
    }
    takeNote(-1ns);
  }
  if (std::ranges::all_of(owed_, [](const auto& weight) { return weight == 0; })) {
    return false;
  }
  std::unique_lock lock(notes_, std::try_to_lock);
  // A thread that has its core back is soon far from the note, and may free what that points to.
  if (!lock ||
      (bySignals && reading.state != ThreadState::kBlocked && probe_.cpuTime() != look.cpu)) {
    return false;
  }
  addOwed(lastTickAt(now, look.cpu, interval), noted_);
  beforeInterrupt(reading.state, look.cpu);
  const bool dozes = reading.sleepsOn && beginDoze(now, look.cpu);
  lock.unlock();
  interpreter_->interrupt();
  return dozes;
}

void SampledThread::beforeInterrupt(ThreadState state, Nanos cpu) noexcept {
  const ThreadState ifAwake = signalsCome() ? ThreadState::kRunnable : ThreadState::kCpu;
  stateAtInterrupt_.store(state == ThreadState::kBlocked ? state : ifAwake,
                          std::memory_order_relaxed);
  cpuAtInterrupt_.store(cpu, std::memory_order_relaxed);
}

// A tick learns of the queueing since the tick before. Where a long sleep has just begun, the code
// before it did that queueing, and the sleep is due the whole tick. Only the next tick can tell.
void SampledThread::placeRunnable(const StateProbe::Reading& reading, Nanos mostMoved) noexcept {
  const Nanos earlier = undecidedRunnable_;
  undecidedRunnable_ =
      reading.state == ThreadState::kBlocked ? std::min(reading.runnable, mostMoved) : 0ns;
  owe(ThreadState::kRunnable, reading.runnable - undecidedRunnable_);
  owe(reading.sleepsOn ? ThreadState::kBlocked : ThreadState::kRunnable, earlier);
  if (reading.sleepsOn) {
    runnableOfComputing_.fetch_add(earlier.count(), std::memory_order_relaxed);
  }
}

// No signal comes while native code blocks it or has taken it, or stays in one system call. The
// patience is long because on a crowded core a thread can miss many of the kernel's ticks in a row.
void SampledThread::checkSignals(Nanos cpu) noexcept {
  constexpr Nanos kPatience = 150ms;
  if (cpuTimer() == nullptr) {
    return;
  }
  const Nanos overdue = cpu - cpuAtSignal_.load() - interval() - cpuTimer_->resolution();
  if (overdue > interval() && CpuTimer::signalIsTaken()) {
    cpuTimer_->yield();
  } else if (overdue > kPatience) {
    signalsAreMissing_ = true;
  }
}

void SampledThread::takeNote(Nanos cpu) noexcept {
  cpuAtNote_ = cpu;
  // If the thread changes its labels meanwhile, there is no telling which the note was taken under.
  for (int attempt = 0; attempt < 2; ++attempt) {
    notedEpoch_ = epoch_.load(std::memory_order_acquire);
    notedSpan_ = span_.load(std::memory_order_acquire);
    noted_ = interpreter_->note(notedFrames_);
    if (epoch_.load(std::memory_order_relaxed) == notedEpoch_) {
      return;
    }
  }
}

Ticks SampledThread::lastTickAt(Instant time, Nanos cpu, Nanos interval) const noexcept {
  return {time, interval, notedSpan_, 1, {}, notedEpoch_, 0, spanClocks(time, cpu)};
}

void SampledThread::owe(ThreadState state, Nanos weight) noexcept {
  owed_[static_cast<std::size_t>(state)].fetch_add(weight.count(), std::memory_order_relaxed);
}

void SampledThread::addOwed(const Ticks& last, NotedStack stack) noexcept {
  for (const ThreadState state :
       {ThreadState::kRunnable, ThreadState::kBlocked, ThreadState::kCpu}) {
    std::atomic<Nanos::rep>& owed = owed_[static_cast<std::size_t>(state)];
    if (owed.load(std::memory_order_relaxed) != 0) {
      addNote(last, state, Nanos(owed.exchange(0, std::memory_order_relaxed)), stack);
    }
  }
}

void SampledThread::addNote(Ticks last, ThreadState state, Nanos weight,
                            NotedStack stack) noexcept {
  if (weight <= 0ns || last.weight <= 0ns) {
    return;
  }
  last.first -= std::max(weight - last.weight, 0ns);
  last.count = static_cast<std::uint32_t>(std::clamp<Nanos::rep>(weight / last.weight, 1, INT_MAX));
  last.weight = weight;
  last.state = state;
  // Less would not show on a chart.
  if (const std::uint64_t size = last.request == span_ ? interpreter_->heapBytes() : 0;
      size > 0 && (std::exchange(spanOfHeapBytes_, last.request) != last.request ||
                   std::max(size, heapBytes_) - std::min(size, heapBytes_) > size / 32)) {
    last.heapBytes = heapBytes_ = size;
    last.heapTime = Clock::now();
  }
  if (!notes_.add(last, stack)) {
    loseTicks(LossCause::kNotesFull, weight);
  }
  if (notes_.crowded()) {
    crowded_ = true;
  }
}

// A thread that wakes after the second look at its clock finds that it was dozing, since the
// interrupt of the last tick is still waiting for it.
bool SampledThread::beginDoze(Instant now, Nanos cpu) noexcept {
  if (!interpreter_->answersOnWaking(noted_)) {
    return false;
  }
  interpreter_->interrupt();
  dozingSince() = now;
  if (probe_.cpuTime() != cpu) {
    dozingSince() = Instant{};
  }
  return isDozing();
}

// One built-in function may compute between its waits, which its CPU timer has seen to.
std::uint32_t SampledThread::takeDozedTicks(Instant now, Nanos cpu) noexcept {
  const Nanos interval = this->interval();
  const Instant since = dozingSince().load() + (signalsCome() ? cpu - cpuAtNote_ : 0ns);
  cpuAtNote_ = cpu;
  const auto count = std::clamp<Nanos::rep>((now - since) / std::max(interval, 1ns), 0, INT_MAX);
  dozingSince() = since + count * interval;
  return static_cast<std::uint32_t>(count);
}

void SampledThread::noteDoze(Instant now) noexcept {
  if (isDozing()) {
    const Nanos cpu = probe_.cpuTime();
    const Nanos weight = takeDozedTicks(now, cpu) * interval();
    addNote(lastTickAt(dozingSince(), cpu, interval()), ThreadState::kBlocked, weight, noted_);
  }
}

void SampledThread::wake() noexcept {
  const KeptErrno kept;
  const std::unique_lock lock = notes_.lockPatiently();
  const Instant now = Clock::now();
  std::atomic_ref(memory().head.lastTick).store(now, std::memory_order_relaxed);
  if (const Instant since = dozingSince(); since != Instant{} && !lock) {
    loseTicks(LossCause::kLateTick, std::max(now - since, 0ns));
  } else if (since != Instant{}) {
    const StateProbe::Look look{busyTime(now), probe_.cpuTime(), true};
    const std::uint32_t count = takeDozedTicks(now, look.cpu);
    const Nanos runnable = probe_.endWait(look, interval(), count) * interval();
    Ticks last = lastTickAt(dozingSince(), look.cpu, interval());
    last.first -= runnable;
    addNote(last, ThreadState::kBlocked, count * interval() - runnable, noted_);
    last.first += runnable;
    addNote(last, ThreadState::kRunnable, runnable, noted_);
    cpuAtNote_ = -1ns;
  }
  dozingSince() = Instant{};
  resumeIfWanted(now);
}

}  // namespace hotframe::agent
