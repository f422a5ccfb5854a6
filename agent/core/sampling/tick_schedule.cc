#include "agent/core/sampling/tick_schedule.h"

#include <algorithm>
#include <climits>

#include "agent/core/os/chance.h"

// Two threads may arm the timer at once. It then fires early and is armed again, or is late once.
namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

constexpr Nanos::rep kThinning = 4;
// Intervals of recent waiting: the most that is remembered.
constexpr Nanos::rep kMostWaiting = 2;
// A thread that waits for less than a third of its time counts as computing.
constexpr Nanos::rep kDrainedBy = 2;

}  // namespace

TickSchedule::TickSchedule(const SignalTimer::Target& ticker, Nanos interval)
    : timer_(CLOCK_MONOTONIC, ticker),
      interval_(interval),
      recentWaiting_(kMostWaiting * interval) {
  shiftPhase(Clock::now());
}

void TickSchedule::resume(Instant now) noexcept {
  Nanos parked = due_;
  const Nanos interval = interval_;
  if (parked != 0ns || interval == 0ns) {
    return;
  }
  const Nanos phase = phase_;
  const Nanos due =
      firstKept((now.time_since_epoch() + interval - phase) / interval * interval + phase);
  if (due_.compare_exchange_strong(parked, due)) {
    timer_.armAt(due);
  }
}

void TickSchedule::park(Instant now) noexcept {
  // A tick that is due is the ticker's to deal with.
  if (due_.load() > now.time_since_epoch()) {
    shiftPhase(now);
    // In this order, the timer is never off while a tick seems to be due.
    timer_.disarm();
    due_ = 0ns;
  }
}

void TickSchedule::observe(Nanos computed, Nanos waited) noexcept {
  const Nanos recent = recentWaiting_.load(std::memory_order_relaxed);
  recentWaiting_.store(
      std::clamp(recent + waited - computed / kDrainedBy, 0ns, kMostWaiting * interval()),
      std::memory_order_relaxed);
}

void TickSchedule::thinOut(Instant now) noexcept {
  const Nanos interval = this->interval();
  Nanos due = due_;
  // Whoever asks for a fine interval wants to see each wait.
  if (interval <= kernelTick_ || recentWaiting_.load(std::memory_order_relaxed) > interval / 2 ||
      (due != 0ns && due <= now.time_since_epoch())) {
    return;
  }
  thinUntil_.store(now.time_since_epoch() + interval + interval / 10 + kernelTick_,
                   std::memory_order_relaxed);
  if (due != 0ns) {
    if (const Nanos kept = firstKept(due); kept != due && due_.compare_exchange_strong(due, kept)) {
      timer_.armAt(kept);
    }
  }
}

Nanos TickSchedule::firstKept(Nanos tick) const noexcept {
  const Nanos interval = this->interval();
  for (const Nanos end = thinUntil_.load(std::memory_order_relaxed); tick < end && interval > 0ns;
       tick += interval) {
    if (const Nanos::rep number = tick / interval;
        number % kThinning == Chance(number / kThinning).below(kThinning)) {
      break;
    }
  }
  return tick;
}

Nanos TickSchedule::arrears(Instant now) const noexcept {
  const Nanos due = due_.load(std::memory_order_relaxed);
  return due == 0ns ? 0ns : std::max(now.time_since_epoch() - due - interval(), 0ns);
}

// Ticks are counted by the clock. The signal's own count of overruns ends when it is dequeued,
// which is just before a stop or a CPU quota holds the thread up.
TickSchedule::Due TickSchedule::take(Instant now) const noexcept {
  const Nanos due = due_;
  const Nanos interval = interval_;
  if (due == 0ns || interval == 0ns) {
    return {};
  }
  if (now.time_since_epoch() < due) {
    timer_.armAt(due);
    return {};
  }
  const auto count = static_cast<std::uint32_t>(
      std::min<Nanos::rep>((now.time_since_epoch() - due) / interval + 1, INT_MAX));
  const bool thinned = count == 1 && due < thinUntil_.load(std::memory_order_relaxed);
  return {count, thinned ? kThinning * interval : interval};
}

// Ticks at equal distances fall in step with a periodic program, and see one part of its cycle many
// times in a row. The phase is mirrored at the ends of the period, so that all stay equally likely.
void TickSchedule::goOn(Due taken) noexcept {
  const Nanos interval = interval_;
  const Nanos last = due_;
  if (last == 0ns) {
    return;  // the thread has parked it meanwhile
  }
  const Nanos period = (last / interval + taken.count) * interval;
  const Nanos step = Nanos(Chance(last.count()).below(interval.count() / 2)) - interval / 4;
  const Nanos moved = std::chrono::abs(last % interval + step);
  phase_ = std::min(moved, 2 * interval - 1ns - moved);
  const Nanos due = firstKept(period + phase_.load());
  due_ = due;
  timer_.armAt(due);
}

void TickSchedule::follow(Nanos interval) noexcept {
  interval_ = interval;
  thinUntil_ = 0ns;
  shiftPhase(Clock::now());
  rest();
}

void TickSchedule::shiftPhase(Instant now) noexcept {
  Chance chance(now.time_since_epoch().count());
  phase_.store(Nanos(chance.below(std::max(interval(), 1ns).count())), std::memory_order_relaxed);
}

}  // namespace hotframe::agent
