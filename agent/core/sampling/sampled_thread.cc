// A SampledThread's spans, clocks and losses. Its ticks are in thread_ticks.cc.
#include "agent/core/sampling/sampled_thread.h"

#include <algorithm>
#include <stdexcept>

namespace hotframe::agent {

using namespace std::chrono_literals;

// Becoming busy is sequentially consistent because it races with the ticker and the collector going
// to sleep: one side must see the other.
void SampledThread::becomeBusy(Instant now) noexcept {
  constexpr Nanos kSteadyGap = 2ms;
  trafficIsSparse_ = now - lastBusy() > std::max(interval(), kSteadyGap);
  busySince_.store(now);
  if (signalsCome()) {
    schedule_.thinOut(now);
  }
  schedule_.resume(now);
}

void SampledThread::becomeIdle(Instant now) noexcept {
  finishedBusyTime_.store(busyTime(now), std::memory_order_relaxed);
  lastBusy_.store(now, std::memory_order_relaxed);
  busySince_.store(Instant{}, std::memory_order_release);
  if (trafficIsSparse_) {
    schedule_.park(now);
  }
}

Nanos SampledThread::busyTime(Instant now) const noexcept {
  const Nanos finished = finishedBusyTime_.load(std::memory_order_relaxed);
  const Instant since = busySince_.load(std::memory_order_acquire);
  return finished + (since != Instant{} ? std::max(now - since, 0ns) : 0ns);
}

// Whoever sees the span's number, which comes later, sees these.
void SampledThread::openSpan(Instant now) noexcept {
  spanStart_.store(now, std::memory_order_relaxed);
  cpuAtSpanStart_.store(readClock(CLOCK_THREAD_CPUTIME_ID), std::memory_order_relaxed);
  gaps_.store(interval() == 0ns ? 1 : 0, std::memory_order_relaxed);
  observedComputing_.store(0ns, std::memory_order_relaxed);
  observedWaiting_.store(0ns, std::memory_order_relaxed);
  // Short spans share what is owed. A long one has been made to add up without it.
  const auto forgetIfLong = [this](std::atomic<Nanos::rep>& owed) {
    if (Nanos(owed.load(std::memory_order_relaxed)) >= kCalibratedFrom * interval()) {
      owed.store(0, std::memory_order_relaxed);
    }
  };
  std::ranges::for_each(owed_, forgetIfLong);
  forgetIfLong(runnableOfComputing_);
}

std::optional<ring::SpanClocks> SampledThread::closeSpan(Instant now) noexcept {
  // Reading the CPU clock is a system call, and a quarter of all that the agent adds to a request.
  constexpr Nanos kTooShortToWait = 50us;
  if (const Nanos wall = now - spanStart_.load(std::memory_order_relaxed); wall < kTooShortToWait) {
    schedule_.observe(wall, 0ns);
    return std::nullopt;
  }
  ring::SpanClocks clocks = spanClocks(now, readClock(CLOCK_THREAD_CPUTIME_ID));
  observe(clocks);
  clocks.gaps += probe_.clockIsCoarse() ? 1 : 0;
  // The ticker will come too late to see any of this.
  const Nanos forTicker = clocks.waited + (signalsCome() ? 0ns : clocks.computed);
  if (const Nanos unseen = std::min(schedule_.arrears(now), forTicker); unseen > 0ns) {
    loseTicks(LossCause::kLateTick, unseen);
    ++clocks.gaps;
  }
  return clocks;
}

ring::SpanClocks SampledThread::spanClocks(Instant now, Nanos cpu) const noexcept {
  const Nanos wall = std::max(now - spanStart_.load(std::memory_order_relaxed), 0ns);
  const Nanos computed =
      std::clamp(cpu - cpuAtSpanStart_.load(std::memory_order_relaxed), 0ns, wall);
  return {computed, wall - computed, gaps_.load(std::memory_order_relaxed)};
}

void SampledThread::observe(const ring::SpanClocks& clocks) noexcept {
  schedule_.observe(
      clocks.computed - observedComputing_.exchange(clocks.computed, std::memory_order_relaxed),
      clocks.waited - observedWaiting_.exchange(clocks.waited, std::memory_order_relaxed));
}

void SampledThread::startCpuTimer(bool withAddresses) {
  if (probe_.clockIsCoarse()) {
    throw std::runtime_error("this system's CPU clock is too coarse");
  }
  withAddresses_ = withAddresses;
  cpuAtSignal_ = probe_.cpuTime();
  cpuTimer_.emplace(static_cast<CpuTimer::Listener&>(*this), interval());
}

void SampledThread::yieldCpuSignal() noexcept {
  if (cpuTimer_) {
    cpuTimer_->yield();
  }
}

void SampledThread::setInterval(Nanos usual, Nanos whenWatched) noexcept {
  usualInterval_ = usual;
  const Nanos interval = isWatched_ ? std::min(usual, whenWatched) : usual;
  if (interval == this->interval()) {
    return;
  }
  if (interval == 0ns || this->interval() == 0ns) {
    ++gaps_;
  }
  // A doze would go on through a pause.
  if (const auto lock = isDozing() ? notes_.lockPatiently() : std::unique_lock<NoteBook>()) {
    noteDoze(Clock::now());
    dozingSince() = Instant{};
  }
  schedule_.follow(interval);
  if (cpuTimer_) {
    cpuAtSignal_ = probe_.cpuTime();
    cpuTimer_->follow(interval);
  }
  resumeIfWanted(Clock::now());
}

void SampledThread::resumeIfWanted(Instant now) noexcept {
  if (busy() && !isDozing()) {
    schedule_.resume(now);
  }
}

void SampledThread::leave() noexcept {
  cpuTimer_.reset();
  schedule_.park(Clock::now());
  dozingSince() = Instant{};
  for (const NoteBook::Note& note : notes_.notes()) {
    lose(LossCause::kLateTick, note.ticks.weight);
  }
  notes_.clear();
}

void SampledThread::loseTicks(LossCause cause, Nanos weight) noexcept {
  lose(cause, weight);
  ++gaps_;
}

void SampledThread::lose(LossCause cause, Nanos weight, std::uint64_t requests) const noexcept {
  ring::Amount& lost = memory().head.losses[static_cast<std::size_t>(cause)];
  std::atomic_ref(lost.weight).fetch_add(weight.count(), std::memory_order_relaxed);
  std::atomic_ref(lost.requests).fetch_add(requests, std::memory_order_relaxed);
}

SampledThread::Loss SampledThread::takeLoss(LossCause cause) const noexcept {
  ring::Amount& lost = memory().head.losses[static_cast<std::size_t>(cause)];
  return {Nanos(std::atomic_ref(lost.weight).exchange(0, std::memory_order_relaxed)),
          std::atomic_ref(lost.requests).exchange(0, std::memory_order_relaxed)};
}

void SampledThread::lose(LossCause cause, const ring::ReadingHead& reading) const noexcept {
  const auto index = static_cast<std::size_t>(reading.what);
  if (ring::kReadings[index].fact == 0) {
    std::atomic_ref(memory().head.lostReadings[static_cast<std::size_t>(cause)][index])
        .fetch_add(reading.amount * std::max<std::uint64_t>(reading.levelSeconds, 1),
                   std::memory_order_relaxed);
  }
}

std::uint64_t SampledThread::takeLoss(LossCause cause, ring::Reading what) const noexcept {
  auto& amounts = memory().head.lostReadings[static_cast<std::size_t>(cause)];
  const std::atomic_ref lost(amounts[static_cast<std::size_t>(what)]);
  return lost.load(std::memory_order_relaxed) != 0 ? lost.exchange(0, std::memory_order_relaxed)
                                                   : 0;
}

bool SampledThread::hasLosses() const noexcept {
  for (auto& amounts : memory().head.lostReadings) {
    if (std::ranges::any_of(amounts, [](auto& lost) {
          return std::atomic_ref(lost).load(std::memory_order_relaxed) != 0;
        })) {
      return true;
    }
  }
  return std::ranges::any_of(memory().head.losses, [](ring::Amount& lost) {
    return std::atomic_ref(lost.weight).load(std::memory_order_relaxed) != 0 ||
           std::atomic_ref(lost.requests).load(std::memory_order_relaxed) != 0;
  });
}

}  // namespace hotframe::agent
