#include "agent/core/delivery/calibration.h"

#include <gtest/gtest.h>

#include <random>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kQuantum = 10ms;
constexpr std::array kFrames{Frame{FunctionId{1}, 1}};

Ticks sampleOf(std::uint64_t span, ThreadState state, const ring::SpanClocks& clocks) {
  return {{}, kQuantum, span, 1, state, 0, 0, clocks};
}

struct Given {
  Nanos sampled{};
  Nanos unsampled{};
};

// The computing that a whole span gets, if that has so many samples.
Given weighSpan(Calibration& calibration, std::uint64_t span, int samples,
                const ring::SpanClocks& clocks) {
  const Ticks sample = sampleOf(span, ThreadState::kCpu, {});
  calibration.beginSpan(span);
  for (int i = 0; i < samples; ++i) {
    calibration.expect(sample);
  }
  calibration.expect(clocks);
  calibration.plan(kQuantum);
  Given given;
  for (int i = 0; i < samples; ++i) {
    given.sampled += calibration.weigh(sample, kFrames);
  }
  const Calibration::Rest rest = calibration.takeRest(true, true);
  (rest.frames.empty() ? given.unsampled : given.sampled) += rest.ticks.weight;
  return given;
}

TEST(Calibration, ASpanAddsUpToBothItsClocksHoweverItsSamplesAreSent) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::minstd_rand random(seed);
    Calibration calibration;
    calibration.beginSpan(1);
    ring::SpanClocks clocks{50ms, 50ms, 0};
    std::array<Nanos, 2> given{};
    for (int batches = 1 + static_cast<int>(random() % 8); batches-- > 0;) {
      std::vector<Ticks> batch(random() % 6);
      for (Ticks& sample : batch) {
        clocks.computed += 1us * (random() % 20'000);
        clocks.waited += 1us * (random() % 20'000);
        sample = sampleOf(1, static_cast<ThreadState>(random() % 3), clocks);
        calibration.expect(sample);
      }
      calibration.expect(clocks);
      calibration.plan(kQuantum);
      for (const Ticks& sample : batch) {
        given[sample.state == ThreadState::kCpu ? 0 : 1] += calibration.weigh(sample, kFrames);
      }
      given[0] += calibration.takeRest(true, batches == 0).ticks.weight;
      given[1] += calibration.takeRest(false, batches == 0).ticks.weight;
    }
    EXPECT_LE(std::chrono::abs(given[0] - clocks.computed), kQuantum) << seed;
    EXPECT_LE(std::chrono::abs(given[1] - clocks.waited), kQuantum) << seed;
    EXPECT_EQ(given[0] % kQuantum, 0ns);
  }
}

TEST(Calibration, MissingWaitingIsBlockedTimeUnlessThereIsHardlyAny) {
  const auto blockedOf = [](Nanos blocked, Nanos runnable, Nanos waited) {
    Ticks asleep = sampleOf(1, ThreadState::kBlocked, {0ms, waited, 0});
    Ticks queued = sampleOf(1, ThreadState::kRunnable, {});
    asleep.weight = blocked;
    queued.weight = runnable;
    Calibration calibration;
    calibration.beginSpan(1);
    calibration.expect(asleep);
    calibration.expect(queued);
    calibration.plan(1ms);
    const Nanos given = calibration.weigh(asleep, kFrames);
    EXPECT_EQ(given + calibration.weigh(queued, kFrames), waited);
    return given;
  };
  EXPECT_EQ(blockedOf(390ms, 1200ms, 1630ms), 430ms);
  EXPECT_EQ(blockedOf(390ms, 1200ms, 1550ms), 350ms);
  EXPECT_EQ(blockedOf(8ms, 990ms, 1100ms), 11ms);
}

TEST(Calibration, TimeThatNoSampleFoundIsGivenToNoCode) {
  Calibration calibration;
  const Given given = weighSpan(calibration, 1, 0, {80ms, 0ms, 0});
  EXPECT_EQ(given.sampled, 0ms);
  EXPECT_EQ(given.unsampled, 80ms);
}

TEST(Calibration, DoesNotMakeUpForWhatWasCountedAsLost) {
  Calibration calibration;
  const Given given = weighSpan(calibration, 1, 3, {500ms, 0ms, 1});
  EXPECT_EQ(given.sampled + given.unsampled, 30ms);
}

TEST(Calibration, ShortSpansThatEvadeHalfOfTheTicksAreRightOnAverage) {
  Calibration calibration;
  constexpr int kSpans = 100'000;
  Nanos given{};
  for (int span = 1; span <= kSpans; ++span) {
    given += weighSpan(calibration, span, span % 10 == 0 ? 1 : 0, {2ms, 0ms, 0}).sampled;
  }
  EXPECT_NEAR(std::chrono::duration<double>(given) / (kSpans * 2ms), 1, 0.15);
}

}  // namespace
}  // namespace hotframe::agent
