#include "agent/core/sampling/state_probe.h"

#include <gtest/gtest.h>

#include <future>
#include <thread>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// A thread is seen asleep, and then computes. The next tick comes `ticks` intervals later.
std::uint32_t ticksGivenToTheWait(Nanos computed, std::uint32_t ticks) {
  constexpr Nanos kInterval = 40ms;
  std::promise<StateProbe*> started;
  std::promise<void> woken;
  std::promise<void> worked;
  std::promise<void> measured;
  const std::jthread thread([&] {
    StateProbe own;
    started.set_value(&own);
    woken.get_future().wait();
    const Nanos end = readClock(CLOCK_THREAD_CPUTIME_ID) + computed;
    while (readClock(CLOCK_THREAD_CPUTIME_ID) < end) {
    }
    worked.set_value();
    measured.get_future().wait();
  });

  StateProbe& probe = *started.get_future().get();
  Nanos busyTime = 0ns;
  while (!probe.measure({busyTime += kInterval, probe.cpuTime(), true}, kInterval, 1).sleepsOn) {
    std::this_thread::sleep_for(1ms);
  }
  woken.set_value();
  worked.get_future().wait();
  const StateProbe::Look look{busyTime + ticks * kInterval, probe.cpuTime(), true};
  const std::uint32_t given = probe.ticksInLastWait(look, kInterval, ticks);
  measured.set_value();
  return given;
}

TEST(StateProbe, GivesOverdueTicksToAWaitThatHasOnlyJustEnded) {
  EXPECT_EQ(ticksGivenToTheWait(100us, 3), 2U);
  EXPECT_EQ(ticksGivenToTheWait(100us, 1), 0U);
}

TEST(StateProbe, LeavesThrottledTimeToTheCodeThatFollowedAWait) {
  EXPECT_EQ(ticksGivenToTheWait(5ms, 3), 0U);
}

TEST(StateProbe, AllowsForATimeSliceAfterAStop) {
  EXPECT_EQ(ticksGivenToTheWait(5ms, 50), 49U);
  EXPECT_EQ(ticksGivenToTheWait(15ms, 50), 0U);
}

}  // namespace
}  // namespace hotframe::agent
