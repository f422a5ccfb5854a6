#include "agent/core/memory/slowdown.h"

#include <gtest/gtest.h>

#include <vector>

#include "agent/core/os/chance.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// It has half a core. Its stack has a stopwatch, an inner loop's number, others that come and go,
// and the counter.
class Loop {
 public:
  static constexpr std::uint32_t kPlaceOfCounter = 900;

  double stepsPerLap = 1000;
  double allocationsPerLap = 1e6;
  double resizesPerLap = 0;
  double speedIfWatched = 0.5;
  bool isLookedAt = true;
  Nanos unitOfStopwatch = 1h;

  // The share of the lap that is found to be added.
  double lap(bool isWatched) {
    const double speed = isWatched ? speedIfWatched : 1;
    counter_ += stepsPerLap * speed;
    clock_ += 10ms;
    slowdown_.onHooksTimed(0.8);
    slowdown_.onAllocations(isWatched ? allocationsPerLap * speed : 0);
    slowdown_.onResizes(isWatched ? resizesPerLap * speed : 0);
    std::vector<LoopPace::Number> numbers{
        {0, static_cast<std::uint32_t>(2 * clock_ / unitOfStopwatch)}};
    for (std::uint32_t place = 1; place < 2 * kPlaceOfCounter; place += 29) {
      if (place == kPlaceOfCounter) {
        numbers.push_back({place, static_cast<std::uint32_t>(counter_)});
      } else if (place == 1 || chance_.below(2) == 0) {
        numbers.push_back({place, static_cast<std::uint32_t>(chance_.below(4096))});
      }
    }
    numbers.resize(isLookedAt ? numbers.size() : 0);
    const Slowdown::Lap lap = slowdown_.endLap(Instant(2 * clock_), clock_, isWatched, numbers);
    return 1.0 * lap.added / lap.cpu;
  }
  double watchedLapAfter(int unwatched) {
    for (; unwatched > 0; --unwatched) {
      EXPECT_EQ(lap(false), 0);
    }
    return lap(true);
  }
  void jump(double steps) { counter_ += steps; }
  void restart() { slowdown_.restart(clock_); }
  std::uint32_t lastPlaceWanted() const { return slowdown_.lastPlaceWanted(); }

 private:
  Slowdown slowdown_;
  Chance chance_{1};
  Nanos clock_{};
  double counter_ = 1e6;
};

// For the 500,000 allocations that the loop makes in a watched lap.
constexpr double kEstimate = 0.11;

TEST(Slowdown, ACounterShowsItWhicheverWayItCounts) {
  for (const double steps : {1000.0, -1000.0}) {
    for (const double speed : {0.4, 0.75, 1.1}) {
      Loop loop;
      loop.stepsPerLap = steps;
      loop.speedIfWatched = speed;
      EXPECT_NEAR(loop.watchedLapAfter(20), 1 - speed, 0.01) << steps << ' ' << speed;
      EXPECT_NEAR(loop.watchedLapAfter(0), 1 - speed, 0.01) << steps << ' ' << speed;
    }
  }
}

TEST(Slowdown, AStopwatchIsNoCounter) {
  for (const Nanos unit : {1ns, Nanos(1us), Nanos(1ms), Nanos(-1ms)}) {
    Loop loop;
    loop.unitOfStopwatch = unit;
    EXPECT_NEAR(loop.watchedLapAfter(20), 0.5, 0.01) << unit.count();
  }
}

TEST(Slowdown, ItsJumpToItsStartIsNoPace) {
  Loop loop;
  loop.lap(false);
  loop.jump(1e9);
  EXPECT_NEAR(loop.watchedLapAfter(15), 0.5, 0.01);
}

TEST(Slowdown, AnInnerLoopOfAFewLapsShowsItToo) {
  Loop loop;
  for (int round = 0; round < 10; ++round) {
    for (int lap = 0; lap < 5; ++lap) {
      loop.lap(false);
    }
    loop.jump(-5000);
  }
  EXPECT_NEAR(loop.watchedLapAfter(2), 0.5, 0.01);
}

TEST(Slowdown, WithoutACounterItIsEstimatedFromTheAllocations) {
  for (const double steps : {0.0, 1.0}) {
    Loop loop;
    loop.stepsPerLap = steps;
    EXPECT_NEAR(loop.watchedLapAfter(1000), kEstimate, 0.01) << steps;
  }
}

TEST(Slowdown, ResizesCountThoughTheyAllocateNothing) {
  Loop loop;
  loop.allocationsPerLap = 0;
  loop.resizesPerLap = 1e6;
  EXPECT_NEAR(loop.watchedLapAfter(2), 0.09, 0.01);
  EXPECT_NEAR(loop.watchedLapAfter(20), 0.5, 0.01);
}

TEST(Slowdown, TheStepsOfSeveralLapsAreNotTakenForThoseOfOne) {
  Loop loop;
  loop.watchedLapAfter(20);
  loop.isLookedAt = false;
  loop.lap(false);
  loop.isLookedAt = true;
  EXPECT_GT(loop.lap(true), 0);
  EXPECT_NEAR(loop.lap(true), 0.5, 0.01);
}

TEST(Slowdown, NumbersAreWantedOnlyAsFarAsTheyHelp) {
  Loop loop;
  EXPECT_EQ(loop.lastPlaceWanted(), UINT32_MAX);
  loop.watchedLapAfter(20);
  EXPECT_EQ(loop.lastPlaceWanted(), Loop::kPlaceOfCounter);
  loop.allocationsPerLap = 0;
  for (int stretch = 0; stretch < 10; ++stretch) {
    loop.watchedLapAfter(1);
  }
  EXPECT_EQ(loop.lastPlaceWanted(), 0);
}

TEST(Slowdown, ACounterIsNotTrustedWhileNewOrOnceItsLoopHasEnded) {
  EXPECT_NEAR(Loop().watchedLapAfter(5), kEstimate, 0.01);
  for (const double jump : {-1e5, -500.0, 1e5}) {
    Loop loop;
    for (int lap = 0; lap < 20; ++lap) {
      loop.lap(false);
    }
    loop.jump(jump);
    EXPECT_NEAR(loop.lap(true), kEstimate, 0.01) << jump;
  }
}

TEST(Slowdown, ThePhasesOfCodeThatAllocatesLittleAreNotTakenForIt) {
  Loop loop;
  loop.allocationsPerLap = 6e4;
  EXPECT_NEAR(loop.watchedLapAfter(20), 0.035, 0.01);
}

TEST(Slowdown, WhatWasMeasuredServesWhereNothingCanBe) {
  Loop loop;
  for (int stretch = 0; stretch < 100; ++stretch) {
    loop.watchedLapAfter(20);
  }
  loop.restart();
  EXPECT_NEAR(loop.lap(true), 0.5, 0.02);
}

}  // namespace
}  // namespace hotframe::agent
