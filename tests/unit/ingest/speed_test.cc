#include <gtest/gtest.h>

#include "daemon/ingest/speed/speed_meter.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

constexpr Second kFirstReading{1'800'000'000s};

Sample computedAt(Second time, std::uint32_t context = 1, ThreadState state = ThreadState::kCpu) {
  return {.time = time, .context = ContextId{context}, .state = state, .weight = 100ms};
}

TEST(SpeedLog, GivesEachContextsCpuTimeTheSpeedOfItsSecond) {
  SpeedLog log;
  log.add(kFirstReading - 1s, 1);
  for (const double reading : {1.0, 1.0, 1.0}) {
    log.add(kFirstReading, reading);
  }
  for (const double reading : {1.0, 3.0, 3.0, 1.0}) {
    log.add(kFirstReading + 1s, reading);
  }
  const auto speeds = log.speedsOf({computedAt(kFirstReading), computedAt(kFirstReading),
                                    computedAt(kFirstReading, 1, ThreadState::kBlocked),
                                    computedAt(kFirstReading, 3, ThreadState::kRunnable),
                                    computedAt(kFirstReading + 1s, 2)});
  EXPECT_EQ(speeds, (std::vector<Speed>{{kFirstReading, ContextId{1}, 200ms, 200ms, 0ms},
                                        {kFirstReading + 1s, ContextId{2}, 100ms, 200ms, 50ms}}));
}

TEST(SpeedLog, BorrowsFromTheNextSecondsAndNoFurther) {
  SpeedLog log;
  log.add(kFirstReading, 2);
  EXPECT_EQ(log.speedsOf({computedAt(kFirstReading + 2s)}).at(0).work, 200ms);
  EXPECT_TRUE(
      log.speedsOf({computedAt(kFirstReading + 3s), computedAt(kFirstReading - 3s)}).empty());
}

TEST(SpeedLog, GoesOnAfterTheClockIsSetBack) {
  SpeedLog log;
  log.add(kFirstReading + 1h, 1);
  log.add(kFirstReading, 2);
  EXPECT_EQ(log.speedsOf({computedAt(kFirstReading)}).at(0).work, 200ms);
}

}  // namespace
}  // namespace hotframe
