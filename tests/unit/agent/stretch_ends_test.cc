#include "agent/core/memory/stretch_ends.h"

#include <gtest/gtest.h>

#include <array>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;
using Landing = StretchEnds::Landing;

struct Program {
  double inHandlers = 0;  // of its time while it is watched, which as much again is added to
  double withTick = 1;    // of the signals
  double withTickIfWatched = 1;
  int signalsInLongCall = 0;  // one stretch in 200 begins with it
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
    const double inHandlers = isWatched ? program.inHandlers : 0;
    const double withTick = isWatched ? program.withTickIfWatched : program.withTick;
    ends.begin(isWatched);
    ++stretches[isWatched ? 1 : 0];
    for (int left = chance.below(200) == 0 ? program.signalsInLongCall : 0; left > 0; --left) {
      ends.onSignal(Landing::kWithoutTick);
    }
    for (bool goesOn = true; goesOn;) {
      work[isWatched ? 1 : 0] += 1 - 2 * inHandlers;
      const Landing landing = chance.fraction() < inHandlers ? Landing::kInHandlers
                              : chance.fraction() < withTick ? Landing::kWithTick
                                                             : Landing::kWithoutTick;
      ends.onSignal(landing);
      goesOn = landing == Landing::kWithoutTick || !ends.endsAtTick(false);
    }
  }
  return work[1] / stretches[1] / (work[0] / stretches[0]);
}

TEST(StretchEnds, AWatchedStretchHoldsAsMuchWorkHoweverSlowItIs) {
  for (const double share : {0.02, 0.5}) {
    for (const double inHandlers : {0.0, 0.03, 0.2}) {
      EXPECT_NEAR(workIfWatched({inHandlers}, share), 1, 0.02) << share << ' ' << inHandlers;
    }
  }
}

TEST(StretchEnds, ItDoesWhenWatchingChangesHowManySignalsBringATick) {
  for (const double withTickIfWatched : {0.1, 0.16, 0.3}) {
    EXPECT_NEAR(workIfWatched({0.1, 0.16, withTickIfWatched}, 0.1), 1, 0.03) << withTickIfWatched;
  }
}

TEST(StretchEnds, RareLongCallsOfBuiltInFunctionsDoNotUpsetThat) {
  EXPECT_NEAR(workIfWatched({0.02, 0.4, 0.4, 2000}, 0.02), 1, 0.03);
}

TEST(StretchEnds, OneSignalThatEndsItIsEnough) {
  StretchEnds ends;
  ends.begin(true);
  ends.onSignal(Landing::kWithTick);
  ends.onSignal(Landing::kInHandlers);
  EXPECT_TRUE(ends.endsAtTick(false));
}

TEST(StretchEnds, AWaitEndsItButTheLossOfACoreDoesNot) {
  StretchEnds ends;
  for (const bool isWatched : {false, true}) {
    ends.begin(isWatched);
    EXPECT_FALSE(ends.endsAtTick(true));
    EXPECT_TRUE(ends.endsAtTick(false));
  }
}

TEST(StretchEnds, WithoutSignalsItLastsLongerTheMoreIsAllocatedUnderWatch) {
  const auto endsIn1000Ticks = [](bool isWatched, double allocations) {
    StretchEnds ends;
    ends.begin(isWatched);
    int count = 0;
    for (int tick = 0; tick < 1000; ++tick) {
      ends.onAllocations(allocations);
      count += ends.endsAtTickWithoutSignal(10ms) ? 1 : 0;
    }
    return count;
  };
  EXPECT_EQ(endsIn1000Ticks(false, 1e6), 1000);
  // The slowdowns that were measured for a parser and for a loop of tiny allocations.
  EXPECT_NEAR(endsIn1000Ticks(true, 6e4), 955, 10);
  EXPECT_NEAR(endsIn1000Ticks(true, 1e6), 800, 20);
}

}  // namespace
}  // namespace hotframe::agent
