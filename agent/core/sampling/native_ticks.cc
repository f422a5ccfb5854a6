// The ticks of a SampledThread that has a CPU timer. Its signal notes the frames and the program
// counter at one instant, with the CPU clock for a weight. The ticker notes only waiting time.
#include <mutex>

#include "agent/core/sampling/sampled_thread.h"

namespace hotframe::agent {

using namespace std::chrono_literals;

void SampledThread::startCpuTimer(Nanos interval) {
  cpuTimer_.emplace(static_cast<CpuTimer::Listener&>(*this), interval);
}

void SampledThread::setInterval(Nanos interval) noexcept {
  if (cpuTimer_) {
    cpuTimer_->follow(interval);
  }
}

void SampledThread::onCpuTick(std::uintptr_t address) noexcept {
  if (!busy()) {
    cpuTimer_->claim();
    return;
  }
  // Without the lock, the time stays for the next signal.
  std::unique_lock lock(notes_, std::try_to_lock);
  const CpuTimer::Claim claim = lock ? cpuTimer_->claim() : CpuTimer::Claim{};
  if (claim.count == 0) {
    return;
  }
  const NotedStack stack = interpreter_->noteInSignal(signalledFrames_);
  const Ticks ticks{.first = Clock::now() - (claim.weight - claim.weight / claim.count),
                    .weight = claim.weight,
                    .request = span_,
                    .count = claim.count,
                    .state = ThreadState::kCpu,
                    .epoch = epoch_,
                    .address = address};
  if (!notes_.add(ticks, stack)) {
    lose(LossCause::kNotesFull, claim.weight);
  }
  if (notes_.crowded()) {
    crowdedBySignals_ = true;
  }
  lock.unlock();
  if (interpreter_->mayBeInterrupted()) {
    interpreter_->interrupt();
  }
}

bool SampledThread::tickBesideCpuTimer(Instant now, Nanos interval, std::uint32_t count) noexcept {
  StateProbe::Reading reading = probe_.measure(busyTimeAtTick_, interval, count);
  count -= noteEndedWait(now, interval, reading);
  const bool computing = reading.state == ThreadState::kCpu;
  CpuTimer::Claim unsignalled{};
  if (computing) {
    const Nanos computed = count * interval - reading.runnable;
    unsignalled = claimUnsignalledCpu(computed, interval);
    carriedWeight_ -= computed;
    carriedTicks_ = static_cast<std::uint32_t>((carriedWeight_ + interval / 2) / interval);
  }
  const bool crowded = crowdedBySignals_.load() && crowdedBySignals_.exchange(false);
  if (carriedWeight_ == 0ns && unsignalled.count == 0) {
    return crowded;
  }

  if (reading.ranSinceLastTick) {
    takeNote();
  }
  const Ticks waited =
      takeCarried(now, interval, computing ? ThreadState::kRunnable : reading.state);
  std::unique_lock lock(notes_, std::try_to_lock);
  if (!lock) {
    // It may be held by the signal handler of a thread that has lost its core.
    carriedWeight_ = waited.weight;
    carriedTicks_ = waited.count;
    lose(LossCause::kLateTick, unsignalled.weight);
    return crowded;
  }
  addNote({now - unsignalled.weight, unsignalled.weight, waited.request, unsignalled.count,
           ThreadState::kCpu, waited.epoch},
          0ns);
  const bool crowdedNow = addNote(waited, 0ns);
  lock.unlock();
  if (interpreter_->mayBeInterrupted()) {
    interpreter_->interrupt();
  }
  return crowded || crowdedNow;
}

// No signal comes while the application blocks it or has taken it, or stays in one system call.
// That CPU time is sampled from here, coarsely and without an address. The patience is long because
// on a crowded core a thread can miss many of the kernel's ticks in a row.
CpuTimer::Claim SampledThread::claimUnsignalledCpu(Nanos seen, Nanos interval) noexcept {
  constexpr Nanos kCheckPeriod = 25ms;
  cpuSinceCheck_ += seen;
  if (cpuSinceCheck_ < kCheckPeriod) {
    return {};
  }
  cpuSinceCheck_ = 0ns;
  return cpuTimer_->claim(cpuTimer_->yieldSignalIfTaken() ? 0ns : 2 * interval + 150ms);
}

}  // namespace hotframe::agent
