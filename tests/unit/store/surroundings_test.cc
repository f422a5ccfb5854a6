// What the store makes of the machine's clock and of its file system.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "daemon/os/file_system.h"
#include "daemon/store/sqlite/age_clock.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

RC_GTEST_PROP(AgeClock, NeverTakesDataForOlderThanItIsAndLetsGoInTheEnd, ()) {
  constexpr std::chrono::seconds kAge = 1000s;
  constexpr std::chrono::seconds kRounding = 4s;
  const auto upTo = [](std::int64_t most) {
    return std::chrono::seconds(*rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, most)));
  };
  AgeClock clock("", {});
  AgeClock::Reading reading{kMadeUpTime, "boot"};
  Second truth = kMadeUpTime;
  const auto pass = [&](std::chrono::seconds time) {
    truth += time;
    reading.timeOfDay += time;
    reading.sinceBoot += time;
  };
  // When each was really stored, and the time that it was given.
  std::vector<std::pair<Second, Second>> stored;
  for (int step = 0; step < 40; ++step) {
    pass(upTo(200));
    const auto event = upTo(8).count();
    if (event < 2) {
      reading.timeOfDay = truth + event * (upTo(20'000) - 10'000s);
    } else if (event < 4) {
      clock = AgeClock(clock.text(), {});
    }
    if (event == 3) {
      pass(upTo(3000));
      reading.boot += "+";
      reading.sinceBoot = {};
    }
    clock.note(reading);
    stored.emplace_back(truth, reading.timeOfDay);
    for (const auto& [really, dated] : stored) {
      const bool expired = dated < reading.timeOfDay - kAge - clock.doubt(kAge);
      RC_ASSERT(!expired || truth - really >= kAge - kRounding);
    }
  }
  pass(kAge + 1s);
  clock.note(reading);
  RC_ASSERT(clock.doubt(kAge) == 0s);
}

TEST(AgeClock, CountsTheTimeBetweenTwoRunsInOneBoot) {
  AgeClock first("", {});
  first.note({kMadeUpTime, "boot", 5s});
  AgeClock second(first.text(), {});
  EXPECT_EQ(second.note({kMadeUpTime + 100h, "boot", 100h + 5s}), 0s);
  EXPECT_EQ(second.doubt(1000h), 0s);
}

TEST(AgeClock, GoesByTheNewestDataIfItsTextIsDamaged) {
  for (const char* text : {"", "boot 1 2", "boot 1 2 2 3 4", "boot 1 2 1 9223372036854775807 4"}) {
    AgeClock clock(text, kMadeUpTime);
    EXPECT_EQ(clock.note({kMadeUpTime + 100h, "boot", 1000h}), 100h) << text;
    EXPECT_EQ(clock.doubt(1h), 100h) << text;
  }
}

TEST(FileSystem, FindsTheOptionThatKeepsLocksLocal) {
  const auto* mounts =
      "30 1 0:51 / /a rw - nfs4 nas:/a rw,vers=4.2,local_lock=none\n"
      "31 1 0:52 / /b\\040c rw shared:7 - nfs nas:/b rw,vers=3,nolock,local_lock=all\n"
      "32 1 0:5 / /nolock rw - nfs nas:/c rw,local_lock=flock\n";
  EXPECT_EQ(localLocksIn(mounts, "0:51"), "");
  EXPECT_EQ(localLocksIn(mounts, "0:52"), "nolock");
  EXPECT_EQ(localLocksIn(mounts, "0:5"), "");
}

}  // namespace
}  // namespace hotframe
