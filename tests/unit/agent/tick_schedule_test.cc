#include "agent/core/sampling/tick_schedule.h"

#include <gtest/gtest.h>
#include <unistd.h>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// Longer than any kernel's tick.
constexpr Nanos kLongInterval = 20ms;

struct Seen {
  int ticks = 0;
  Nanos inWaits{};
};

// A program computes and waits in turns, on a clock that is too far ahead for the timer to fire.
Seen run(Nanos computes, Nanos waits, int turns) {
  constexpr Nanos kStep = 250us;
  TickSchedule schedule({gettid(), SIGURG, nullptr}, kLongInterval);
  Instant now = Clock::now() + 24h;
  schedule.resume(now);
  Seen seen;
  Nanos sinceSignal{};
  for (int step = 0; step < turns * ((computes + waits) / kStep); ++step) {
    now += kStep;
    const bool waiting = step * kStep % (computes + waits) >= computes;
    if (const TickSchedule::Due due = schedule.take(now); due.count > 0) {
      ++seen.ticks;
      seen.inWaits += waiting ? due.count * due.interval : 0ns;
      schedule.goOn(due);
    }
    schedule.observe(waiting ? 0ns : kStep, waiting ? kStep : 0ns);
    if (!waiting && (sinceSignal += kStep) == kLongInterval) {
      sinceSignal = 0ns;
      schedule.thinOut(now);
    }
  }
  return seen;
}

TEST(TickSchedule, AThreadThatMostlyComputesHasAQuarterOfTheTicksAndItsWaitsKeepTheirWeight) {
  const Seen seen = run(11500us, 1ms, 20'000);
  EXPECT_NEAR(seen.ticks, 12'500 / 4.0, 200);
  EXPECT_NEAR(std::chrono::duration<double>(seen.inWaits) / 20s, 1, 0.3);
}

TEST(TickSchedule, ManyShortWaitsTakeFewerTicksAndKeepTheirWeight) {
  const Seen seen = run(750us, 250us, 400'000);
  EXPECT_LT(seen.ticks, 20'000 / 2);
  EXPECT_NEAR(std::chrono::duration<double>(seen.inWaits) / 100s, 1, 0.15);
}

TEST(TickSchedule, AThreadThatWaitsMuchHasEveryTick) {
  EXPECT_NEAR(run(5ms, 5ms, 2000).ticks, 1000, 2);
}

TEST(TickSchedule, ALongWaitAfterMuchComputingIsNeverMissed) {
  for (int round = 0; round < 20; ++round) {
    EXPECT_GT(run(1s, 80ms, 1).inWaits, 0ns);
  }
}

}  // namespace
}  // namespace hotframe::agent
