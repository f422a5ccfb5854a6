#include "agent/core/memory/stretch_ends.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "agent/core/memory/even_draws.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kInterval = 10ms;

StretchEnds::Tick tickAt(Nanos time, double addedShare) {
  return {.time = Instant(time),
          .lap = {kInterval, std::chrono::duration_cast<Nanos>(addedShare * kInterval)},
          .byTicker = ThreadState::kCpu};
}

struct Program {
  double added = 0;     // of its time while it is watched
  double withTick = 1;  // of the signals
  double withTickIfWatched = 1;
  int signalsInLongCall = 0;  // one stretch in 200 begins with it
  bool hasCpuTimer = true;
  double shareOfCore = 1;
};

// The work in a watched stretch, by that in an unwatched one. Long calls are left out.
double workIfWatched(const Program& program, double share) {
  constexpr int kWatchedStretches = 20'000;
  Chance chance(1);
  StretchEnds ends;
  std::array<double, 2> work{};
  std::array<double, 2> stretches{};
  while (stretches[1] < kWatchedStretches) {
    const bool isWatched = chance.fraction() < share;
    const double added = isWatched ? program.added : 0;
    const double withTick = isWatched ? program.withTickIfWatched : program.withTick;
    StretchEnds::Tick tick = tickAt(1h, added);
    tick.lap = {std::chrono::duration_cast<Nanos>(program.shareOfCore * tick.lap.cpu),
                std::chrono::duration_cast<Nanos>(program.shareOfCore * tick.lap.added)};
    ends.begin(isWatched);
    ++stretches[isWatched ? 1 : 0];
    for (int left = chance.below(200) == 0 ? program.signalsInLongCall : 0; left > 0; --left) {
      ends.onSignal(false);
    }
    for (bool goesOn = true; goesOn;) {
      work[isWatched ? 1 : 0] += 1 - added;
      const bool bringsTick = chance.fraction() < withTick;
      if (program.hasCpuTimer) {
        ends.onSignal(bringsTick);
      }
      goesOn = !bringsTick || !ends.endsAt(tick);
    }
  }
  return work[1] / stretches[1] / (work[0] / stretches[0]);
}

TEST(StretchEnds, AWatchedStretchHoldsAsMuchWorkHoweverSlowItIs) {
  for (const bool hasCpuTimer : {true, false}) {
    for (const double added : {0.0, 0.06, 0.6}) {
      EXPECT_NEAR(workIfWatched({.added = added, .hasCpuTimer = hasCpuTimer}, 0.02), 1, 0.02)
          << hasCpuTimer << ' ' << added;
    }
  }
}

TEST(StretchEnds, ItDoesWhenTheTickerFindsAThreadThatSharesItsCore) {
  EXPECT_NEAR(workIfWatched({.added = 0.4, .hasCpuTimer = false, .shareOfCore = 0.3}, 0.02), 1,
              0.02);
}

TEST(StretchEnds, ItDoesWhenWatchingChangesHowManySignalsBringATick) {
  for (const double withTickIfWatched : {0.1, 0.16, 0.3}) {
    EXPECT_NEAR(workIfWatched({0.2, 0.16, withTickIfWatched}, 0.1), 1, 0.03) << withTickIfWatched;
  }
}

TEST(StretchEnds, RareLongCallsOfBuiltInFunctionsDoNotUpsetThat) {
  EXPECT_NEAR(workIfWatched({0.04, 0.4, 0.4, 2000}, 0.02), 1, 0.03);
}

TEST(StretchEnds, OneSignalThatEndsItIsEnough) {
  StretchEnds ends;
  ends.begin(true);
  ends.onSignal(true);
  ends.onSignal(false);
  EXPECT_TRUE(ends.endsAt(tickAt(1h, 0)));
}

TEST(StretchEnds, AWaitEndsItButTheLossOfACoreDoesNot) {
  StretchEnds ends;
  for (const bool isWatched : {false, true}) {
    ends.begin(isWatched);
    StretchEnds::Tick tick = tickAt(1h, 1);
    tick.byTicker = ThreadState::kBlocked;
    EXPECT_TRUE(ends.endsAt(tick));
    tick.lap.added = {};
    tick.byTicker = ThreadState::kRunnable;
    EXPECT_FALSE(ends.endsAt(tick));
  }
}

TEST(StretchEnds, TheFirstSecondOfARequestsOwnWorkIsOneStretch) {
  for (const double added : {0.0, 0.5}) {
    StretchEnds ends;
    ends.beginWork(Instant(1h));
    ends.begin(added > 0);
    Nanos time = kInterval;
    while (!ends.endsAt(tickAt(1h + time, added))) {
      time += kInterval;
    }
    EXPECT_NEAR((1 - added) * time / 1s, 1, 0.011) << added;
  }
}

TEST(EvenDraws, TheirNumberIsRightAndEveryPlaceHasTheSameChance) {
  constexpr int kSeries = 20'000;
  for (const double share : {0.02, 0.25}) {
    std::array<int, 100> drawn{};
    for (int seed = 0; seed < kSeries; ++seed) {
      EvenDraws draws(seed);
      int count = 0;
      for (int& times : drawn) {
        const int one = draws.drawsNext(share) ? 1 : 0;
        times += one;
        count += one;
      }
      ASSERT_NEAR(count, 100 * share, 1);
    }
    for (const int times : drawn) {
      EXPECT_NEAR(times, kSeries * share, 5 * std::sqrt(kSeries * share)) << share;
    }
  }
}

}  // namespace
}  // namespace hotframe::agent
