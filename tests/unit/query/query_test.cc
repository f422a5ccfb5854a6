#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "daemon/query/queries.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/scan/scan.h"
#include "daemon/text/quantity.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {
namespace {

struct OneSegment final : Source {
  explicit OneSegment(unsigned seed) : profile(madeUpProfile(seed)) {}

  Selection aggregate(const Selector& selector, Grouping grouping) const override {
    Scan scan(selector, grouping);
    scan.add(decodeSegment(encodeSegment({.profile = profile})).profile);
    return scan.finish();
  }
  Selection findRequests(const RequestSearch& /*search*/) const override { return {profile}; }
  Period period() const override { return profile.period(); }

  Profile profile;
};

TEST(Top, SelfTimesAddUpToTheTotalHoweverTheyAreGrouped) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const OneSegment source(seed);
    for (const auto* by : {"function", "line", "opcode", "file", "class", "engine", "host", "route",
                           "service", "label:version"}) {
      const auto answer = top(source, {{"by", by}, {"time", "wall"}, {"limit", "0"}});
      double self = 0;
      for (const auto& row : answer.rows) {
        self += row.selfSeconds;
        RC_ASSERT(row.selfSeconds <= row.totalSeconds && row.totalSeconds <= answer.totalSeconds);
      }
      RC_ASSERT(std::abs(self - toSeconds(source.profile.sampledTime())) < 1e-9);
    }
  }));
}

TEST(Top, RecursionCountsOnceInATotal) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const OneSegment source(seed);
    const auto& dictionary = source.profile.dictionary;
    std::map<std::string, Duration> totals;
    for (const auto& sample : source.profile.records.samples) {
      std::set<std::string> names;
      for (const auto frame : dictionary.path(sample.stack)) {
        if (const auto& name = dictionary.leaf(frame).name; names.insert(name).second) {
          totals[name] += sample.weight.time();
        }
      }
    }
    const auto rows = top(source, {}).rows;
    RC_ASSERT(rows.size() == totals.size());
    for (const auto& row : rows) {
      RC_ASSERT(row.totalSeconds == toSeconds(totals[row.name]));
    }
  }));
}

TEST(Answers, SurviveJson) {
  const auto json = toJson(top(OneSegment(1), {{"by", "line"}, {"route", "/cart"}}));
  EXPECT_EQ(toJson(fromJson<TopAnswer>(json)), json);
  EXPECT_TRUE(json.starts_with(R"({"schema_version":1,"partial":false)"));
}

TEST(RequestStats, APercentileIsWithinItsStatedErrorAtAnyScale) {
  EXPECT_TRUE(rc::check([](std::uint64_t bits, std::uint8_t scale) {
    const Duration wall(bits >> (2 + scale % 60));
    RequestStats stats{.count = 1, .longest = wall, .histogram{{RequestStats::bucketOf(wall), 1}}};
    stats.merge({.count = 1, .longest = Duration::max(), .histogram{{1887, 1}}});
    RC_ASSERT(std::abs((stats.percentile(0.5) - wall).count()) <= wall.count() / 63);
  }));
}

}  // namespace
}  // namespace hotframe
