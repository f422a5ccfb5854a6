#include "agent/core/sampling/sampled_thread.h"

#include <algorithm>
#include <mutex>

namespace hotframe::agent {

using namespace std::chrono_literals;
constexpr auto kRelaxed = std::memory_order_relaxed;

void SampledThread::becomeIdle(Instant now) noexcept {
  const Nanos duration = now - busySince_.load(kRelaxed);
  finishedBusyTime_.store(finishedBusyTime_.load(kRelaxed) + duration, kRelaxed);
  lastBusy_.store(now, kRelaxed);
  busySince_.store(Instant{}, std::memory_order_release);
}

void SampledThread::lose(LossCause cause, Nanos weight, std::uint64_t requests) const noexcept {
  ring::Amount& lost = memory().head.losses[static_cast<std::size_t>(cause)];
  std::atomic_ref(lost.weight).fetch_add(weight.count(), kRelaxed);
  std::atomic_ref(lost.requests).fetch_add(requests, kRelaxed);
}

SampledThread::Loss SampledThread::takeLoss(LossCause cause) const noexcept {
  ring::Amount& lost = memory().head.losses[static_cast<std::size_t>(cause)];
  return {Nanos(std::atomic_ref(lost.weight).exchange(0, kRelaxed)),
          std::atomic_ref(lost.requests).exchange(0, kRelaxed)};
}

void SampledThread::lose(LossCause cause, const ring::ReadingHead& reading) const noexcept {
  const auto index = static_cast<std::size_t>(reading.what);
  if (ring::kReadings[index].fact == 0) {
    std::atomic_ref(memory().head.lostReadings[static_cast<std::size_t>(cause)][index])
        .fetch_add(reading.amount * std::max<std::uint64_t>(reading.levelSeconds, 1), kRelaxed);
  }
}

std::uint64_t SampledThread::takeLoss(LossCause cause, ring::Reading what) const noexcept {
  auto& amounts = memory().head.lostReadings[static_cast<std::size_t>(cause)];
  const std::atomic_ref lost(amounts[static_cast<std::size_t>(what)]);
  return lost.load(kRelaxed) != 0 ? lost.exchange(0, kRelaxed) : 0;
}

bool SampledThread::hasLosses() const noexcept {
  for (auto& amounts : memory().head.lostReadings) {
    if (std::ranges::any_of(amounts,
                            [](auto& lost) { return std::atomic_ref(lost).load(kRelaxed) != 0; })) {
      return true;
    }
  }
  return std::ranges::any_of(memory().head.losses, [](ring::Amount& lost) {
    return std::atomic_ref(lost.weight).load(kRelaxed) != 0 ||
           std::atomic_ref(lost.requests).load(kRelaxed) != 0;
  });
}

bool SampledThread::tick(Instant now, Nanos interval, std::uint32_t count) noexcept {
  memory().head.lastTick = now;
  const Instant busySince = busySince_.load(std::memory_order_acquire);
  count = dropTicksOfEarlierRequests(now, busySince, interval, count);
  if (count == 0) {
    if (carriedWeight_ != 0ns) {
      lose(LossCause::kLateTick, std::exchange(carriedWeight_, 0ns));
      carriedTicks_ = 0;
      carriedRunnable_ = carriedBlocked_ = 0ns;
    }
    return false;
  }

  carriedTicks_ += count;
  carriedWeight_ += count * interval;
  if (cpuTimer_) {
    return tickBesideCpuTimer(now, interval, count);
  }
  if (likelyRunning_ && carriedTicks_ == 1 && notes_.empty()) {
    tickWhileRunning(now, interval);
    return false;
  }

  // The state comes first: the sooner the flag follows the note, the fewer frames have returned.
  StateProbe::Reading reading = probe_.measure(busyTimeAtTick_, interval, count);
  const std::uint32_t inLastWait = noteEndedWait(now, interval, reading);
  const bool interruptible = interpreter_->mayBeInterrupted();
  likelyRunning_ = interruptible && reading.runsOnAnotherCore;
  if (reading.ranSinceLastTick) {
    takeNote();
  }
  std::unique_lock lock(notes_, std::try_to_lock);
  if (!lock) {
    // That is likeliest when a CPU quota lets all threads go at once, and so after a long hold-up.
    const Nanos own = (count - inLastWait) * interval;
    carriedRunnable_ += reading.state == ThreadState::kRunnable ? own : reading.runnable;
    carriedBlocked_ += reading.state == ThreadState::kBlocked ? own - reading.runnable : 0ns;
    return false;
  }
  Ticks ticks = takeCarried(now, interval, reading.state);
  addPart(ticks, ThreadState::kBlocked, std::exchange(carriedBlocked_, 0ns));
  const bool crowded = addNote(ticks, reading.runnable + std::exchange(carriedRunnable_, 0ns));
  lock.unlock();
  if (interruptible) {
    interpreter_->interrupt();
  }
  return crowded;
}

void SampledThread::loseUnsampled(Nanos tickerArrears) noexcept {
  const Nanos unseen = finishedBusyTime_.load(kRelaxed) - busyTimeAtTick_;
  Nanos weight = carriedWeight_ + std::clamp(unseen, 0ns, tickerArrears);
  for (const NoteBook::Note& note : notes_.notes()) {
    weight += note.ticks.weight;
  }
  notes_.clear();
  if (cpuTimer_) {
    weight += cpuTimer_->claim().weight;
    cpuTimer_.reset();
  }
  lose(LossCause::kLateTick, weight);
}

// A thread that answers the flag at once was computing. That is cheaper to wait for than to ask
// the kernel, so the note goes in as computing and is corrected if no answer comes.
void SampledThread::tickWhileRunning(Instant now, Nanos interval) noexcept {
  constexpr Nanos kPromptAnswer = 1500ns;
  takeNote();
  std::unique_lock lock(notes_, std::try_to_lock);
  if (!lock) {
    return;
  }
  Ticks ticks = takeCarried(now, interval, ThreadState::kCpu);
  addNote(ticks, 0ns);
  lock.unlock();
  interpreter_->interrupt();

  const Instant deadline = Clock::now() + kPromptAnswer;
  while (interpreter_->interruptPending()) {
    if (Clock::now() < deadline) {
      continue;
    }
    const StateProbe::Reading reading = probe_.measure(busyTimeAtTick_, interval, 1);
    likelyRunning_ = reading.runsOnAnotherCore;
    if (!likelyRunning_ && lock.try_lock()) {
      if (notes_.notes().size() == 1) {
        notes_.clear();
        ticks.state = reading.state;
        addNote(ticks, reading.runnable);
      }
      lock.unlock();
      interpreter_->interrupt();
    }
    return;
  }
}

// A wait can end while the whole process is stopped or throttled. The thread then runs on before
// the ticker can look, so that time goes to the last note. Returns the ticks that it has used.
std::uint32_t SampledThread::noteEndedWait(Instant now, Nanos interval,
                                           StateProbe::Reading& reading) noexcept {
  const std::uint32_t count = reading.ticksInLastWait;
  if (count == 0 || notedSpan_ != span_.load(kRelaxed)) {
    return 0;
  }
  // The collector has just woken too, and finds the notes overdue.
  const std::unique_lock lock = notes_.lockPatiently();
  if (!lock) {
    return 0;
  }
  const Nanos weight = count * interval;
  const ThreadState state =
      reading.state == ThreadState::kCpu ? ThreadState::kRunnable : reading.state;
  addNote({now - (carriedWeight_ - interval), weight, notedSpan_, count, state, notedEpoch_}, 0ns);
  carriedWeight_ -= weight;
  carriedTicks_ -= count;
  reading.runnable = std::max(reading.runnable - weight, 0ns);
  return count;
}

void SampledThread::takeNote() noexcept {
  // If the thread changes its labels meanwhile, there is no telling which the note was taken under.
  for (int attempt = 0; attempt < 2; ++attempt) {
    notedEpoch_ = epoch_.load(std::memory_order_acquire);
    notedSpan_ = span_.load(kRelaxed);
    noted_ = interpreter_->note(notedFrames_);
    if (epoch_.load(kRelaxed) == notedEpoch_) {
      return;
    }
  }
}

Ticks SampledThread::takeCarried(Instant now, Nanos interval, ThreadState state) noexcept {
  const Nanos weight = std::exchange(carriedWeight_, 0ns);
  return {now - (weight - interval),       weight, notedSpan_,
          std::exchange(carriedTicks_, 0), state,  notedEpoch_};
}

// The tick that woke the ticker belongs to whatever the thread is doing now. Overruns fell
// earlier, perhaps in requests that are over, or between requests.
std::uint32_t SampledThread::dropTicksOfEarlierRequests(Instant now, Instant busySince,
                                                        Nanos interval,
                                                        std::uint32_t count) noexcept {
  const bool busy = busySince != Instant{};
  const Nanos age = busy ? std::max(now - busySince, 0ns) : 0ns;
  // If the ticker lost its core after reading the clock, what came since is the next tick's.
  const Nanos finished = finishedBusyTime_.load(kRelaxed) - std::max(lastBusy() - now, 0ns);
  // The busy time of requests that ended since the last tick, less what was before that tick.
  const Nanos unseen = finished - std::exchange(busyTimeAtTick_, finished + age);

  const std::int64_t overruns = count - 1;
  const std::int64_t own = std::min(overruns, age / interval);
  if (overruns > own && unseen > 0ns) {
    lose(LossCause::kLateTick, std::min(unseen, (overruns - own) * interval));
  }
  return busy ? static_cast<std::uint32_t>(own + 1) : 0;
}

// Takes that much off the start of `ticks`, as a note in that state.
void SampledThread::addPart(Ticks& ticks, ThreadState state, Nanos weight) noexcept {
  Ticks part = ticks;
  part.state = state;
  part.weight = std::min(weight, ticks.weight);
  if (part.weight <= 0ns) {
    return;
  }
  if (part.weight < ticks.weight && ticks.count > 0) {
    part.count = std::min(static_cast<std::uint32_t>(part.weight / (ticks.weight / ticks.count)),
                          ticks.count);
  }
  if (!notes_.add(part, noted_)) {
    lose(LossCause::kNotesFull, part.weight);
  }
  ticks.first += part.weight;
  ticks.weight -= part.weight;
  ticks.count -= part.count;
}

bool SampledThread::addNote(Ticks ticks, Nanos runnable) noexcept {
  addPart(ticks, ThreadState::kRunnable, runnable);
  addPart(ticks, ticks.state, ticks.weight);
  return notes_.crowded();
}

}  // namespace hotframe::agent
