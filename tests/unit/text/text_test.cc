#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "daemon/net/target.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/range_end.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

TEST(Quantity, IsReadAsPeopleTypeIt) {
  EXPECT_EQ(parseDuration("1H30m"), 90min);
  EXPECT_EQ(parseDuration("1.5 days"), 36h);
  EXPECT_EQ(parseSize("5gb"), 5'000'000'000U);
  EXPECT_EQ(parseSize("2MiB"), 2U << 20);
  EXPECT_EQ(parseSize("4096"), 4096U);
  EXPECT_DOUBLE_EQ(parseShare("0.5 %"), 0.005);
  for (const auto* bad : {"", "5", "%", "-1%", "5%%", "5% 1"}) {
    EXPECT_THROW(parseShare(bad), UsageError) << bad;
  }
  for (const auto* bad : {"", "5", "m", "-1s", "1..2s", "1 fortnight", "99999999999d"}) {
    EXPECT_FALSE(tryParseDuration(bad)) << bad;
  }
}

TEST(Quantity, IsShownWithAUnit) {
  EXPECT_EQ(formatSeconds(0.01254), "12.5ms");
  EXPECT_EQ(formatSeconds(0.9999), "1.00s");
  EXPECT_EQ(formatSeconds(200), "3m20s");
  EXPECT_EQ(formatAmount(2500, "bytes"), "2.50kB");
  EXPECT_EQ(formatAmount(2500, "objects"), "2,500");
  EXPECT_EQ(counted(1'234'567, "process"), "1,234,567 processes");
}

TEST(Timestamp, IsReadAsPeopleTypeIt) {
  ::setenv("TZ", "Etc/GMT-2", 1);  // two hours ahead of UTC
  const std::chrono::sys_seconds midnight =
      std::chrono::sys_days(std::chrono::March / 1 / 2026) - 2h;
  const auto now = midnight + 12h;
  const std::vector<std::pair<const char*, std::chrono::sys_seconds>> cases{
      {"NOW", now},
      {"15m", now - 15min},
      {"2 hours ago", now - 2h},
      {"Yesterday", midnight - 24h},
      {"yesterday 9:05", midnight - 15h + 5min},
      {"11:30", now - 30min},
      {"14:30", now - 21h - 30min},
      {"2026-03-01", midnight},
      {"2026-03-01 12:00:00", now},
      {"2026-03-01t10:00z", now},
      {"2026-03-01T11:00:00.5+01:00", now},
      {"2026-03-01T11:00:00+0100", now},
      {"20260301T100000Z", now},
      {"2026-03-01 10:00:00 UTC", now},
      {"2026-03-01 11:00:00 +0100", now},
      {"@1772359200", now},
      {"1772359200000", now},
      {"9:30am", now - 150min},
      {"yesterday 2 pm", now - 22h},
      {"now-15m", now - 15min},
      {"1772359200", now}};
  for (const auto& [text, time] : cases) {
    EXPECT_TRUE(parseTime(text, now) == time) << text;
  }
  for (const auto* bad : {"", "15", "25:00", "2026-02-30", "inf", "nan", "infinite-future"}) {
    EXPECT_THROW(parseTime(bad, now), UsageError) << bad;
  }
  EXPECT_TRUE(parseEnd("12:30", now - 1h, now) == now + 30min);
  EXPECT_TRUE(parseEnd("12:30", now - 25h, now) == now - 23h - 30min);
  EXPECT_TRUE(parseEnd("10:00", now - 1h, now) == now - 2h);
  EXPECT_TRUE(parseEnd("2h", now - 1h, now) == now - 2h);
}

TEST(Escape, LeavesTextAloneAndSpellsOutTheRest) {
  EXPECT_EQ(printable("App\\Größe::日本"), "App\\Größe::日本");
  EXPECT_EQ(printable("\x1b[\xc2\x9b\xe6"), R"(\x1b[\xc2\x9b\xe6)");
  EXPECT_EQ(validUtf8("\n\xed\xa0\x80"), "\n\\xed\\xa0\\x80");
}

TEST(Target, TakesWhatBrowsersSendAndRefusesBrokenEscapes) {
  EXPECT_EQ(decodeTarget("/?a=b+[c]|%2b%7B").parameters.get("a"), "b [c]|+{");
  for (const std::string text : {"%", "a%4", "%zz", "%4g", "%41%"}) {
    EXPECT_THROW(percentDecode(text), UsageError) << text;
  }
}

TEST(Target, CarriesAnyBytes) {
  EXPECT_TRUE(rc::check([](const std::string& name, const std::string& value) {
    const Target target{"/path", {{name, value}, {"next", value}}};
    RC_ASSERT(decodeTarget(encodeTarget(target)).parameters.entries() ==
              target.parameters.entries());
  }));
}

}  // namespace
}  // namespace hotframe
