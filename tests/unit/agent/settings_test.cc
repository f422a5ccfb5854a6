#include "agent/core/context/settings.h"

#include <gtest/gtest.h>

#include "agent/core/delivery/budget.h"

#include "proto/ring.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

SettingTexts on() {
  SettingTexts texts;
  texts.interval = "10ms";
  return texts;
}

Settings withInterval(const std::string& interval) {
  SettingTexts texts;
  texts.interval = interval;
  return parseSettings(texts);
}

std::string refusalOf(const SettingTexts& texts) {
  try {
    parseSettings(texts);
  } catch (const BadSetting& bad) {
    return bad.what();
  }
  return "accepted";
}

TEST(Settings, IntervalsAreReadAsPeopleWriteThem) {
  const std::vector<std::pair<std::string, Nanos>> cases{
      {"1000", 1ms},    {"500us", 500us}, {"500\u00b5s", 500us}, {"10ms", 10ms}, {"10 MS\r", 10ms},
      {"0.5ms", 500us}, {"2s", 2s},       {"1m", 1min},          {"", 0ns},      {"0", 0ns},
      {"0ms", 0ns},     {"Off", 0ns}};
  for (const auto& [text, interval] : cases) {
    EXPECT_EQ(withInterval(text).interval, interval) << text;
    EXPECT_EQ(withInterval(text).warning, "") << text;
  }
}

TEST(Settings, AnIntervalThatIsTooShortIsRaisedWithAWarning) {
  EXPECT_EQ(withInterval("10").interval, 100us);
  EXPECT_NE(withInterval("10").warning.find("100us"), std::string::npos);
}

TEST(Settings, BadIntervalsAreRefused) {
  for (const char* text : {"fast", "-1", "10h", "61s", "1,5ms", "1e3", "nan", "inf", "ms",
                           "99999999999999999999999999"}) {
    EXPECT_THROW(withInterval(text), BadSetting) << text;
  }
}

TEST(Settings, ARefusalNamesTheVariableAndShowsTheValueAsPlainText) {
  SettingTexts texts = on();
  texts.budget = "5\x1b[2J";
  EXPECT_EQ(refusalOf(texts),
            "PERF_BUDGET is \"5?[2J\", but it takes a share of a core such as 2% or 0.5%, or off");

  texts = on();
  texts.grouping.labels = "env=prod,version";
  EXPECT_TRUE(refusalOf(texts).starts_with("PERF_LABELS is \"version\""));

  texts = on();
  texts.grouping.routes = "blog/{slug}";
  EXPECT_TRUE(refusalOf(texts).starts_with("PERF_ROUTES"));

  texts = on();
  texts.socket = "/" + std::string(200, 's');
  EXPECT_TRUE(refusalOf(texts).starts_with("PERF_SOCKET"));

  texts.interval = "off";
  EXPECT_EQ(refusalOf(texts), "accepted");
}

TEST(Settings, TheBudgetDefaultsToFivePercent) {
  SettingTexts texts = on();
  EXPECT_EQ(parseSettings(texts).budget, 0.05);
  texts.budget = "0.5 %";
  EXPECT_EQ(parseSettings(texts).budget, 0.005);
  texts.budget = "OFF";
  EXPECT_EQ(parseSettings(texts).budget, std::nullopt);
}

TEST(Labels, BlanksAndEmptyItemsDoNotMatterAndTheLastValueWins) {
  EXPECT_EQ(parseLabels(" env = test,, query=a=b ,env=prod\r\n").packed(),
            parseLabels("query=a=b,env=prod").packed());
}

TEST(Labels, AFullSetTakesNoNewKeyButStillChanges) {
  LabelSet labels;
  for (std::size_t i = 0; i < LabelSet::kMaxLabels; ++i) {
    ASSERT_TRUE(labels.set("key" + std::to_string(i), "value"));
  }
  EXPECT_FALSE(labels.set("another", "value"));
  EXPECT_TRUE(labels.set("key13", std::string(1000, 'v')));
  EXPECT_TRUE(labels.set("key0", std::nullopt));
  EXPECT_TRUE(labels.set("another", "value"));

  std::string_view packed = labels.packed();
  EXPECT_EQ(ring::takeLabel(packed).first, "key1");
}

TEST(Budget, TheIntervalSettlesWhereTheCostFitsAndReturnsWhenTicksGetCheaper) {
  Budget budget;
  Instant now{1s};
  Nanos cpu{};
  Nanos interval = 100us;
  const auto runFor = [&](int seconds, Nanos costPerTick) {
    for (int i = 0; i < seconds; ++i) {
      cpu += 1s / interval * costPerTick;
      interval = budget.intervalFor(100us, 0.05, now += 1s, cpu);
    }
  };
  runFor(2, 16us);
  EXPECT_EQ(interval, 400us);
  runFor(10, 16us);
  EXPECT_EQ(interval, 400us);
  runFor(3, 1us);
  EXPECT_EQ(interval, 100us);
  EXPECT_EQ(budget.intervalFor(100us, std::nullopt, now += 1s, cpu + 1s), 100us);
}

}  // namespace
}  // namespace hotframe::agent
