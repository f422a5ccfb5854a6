// A range with too many stacks is estimated from a part of its blocks, or of its rows.
#include "daemon/profile/projections/code_sums.h"
#include "tests/e2e/clickhouse/stores/both_stores.h"
#include "tests/unit/made_up_traffic.h"

namespace hotframe::clickhouse {
namespace {

class Subsets : public BothStores {
 protected:
  struct Found {
    double share = 0;
    double total = 0;
    double ofAll = 0;    // functions' self time
    double ofQuery = 0;  // the same
  };

  Found ask(Work exactWork, const Selector& selector,
            const Asker& asker = {.wantsEstimate = true}) {
    CodeSums sums(CodeSums::By::kLine);
    const auto answer =
        open(kKeepAll, {.exactWork = exactWork})
            ->aggregate(selector, {.hosts = false, .projection = &sums, .asker = &asker});
    EXPECT_FALSE(answer.partial);
    const Unit unit;
    Found found{answer.subset.share, unit.amount(answer.profile.sampled())};
    for (const auto& row : sums.rows()) {
      found.ofAll += unit.amount(row.self);
      found.ofQuery +=
          sums.dictionary().functions[row.function].name == "query" ? unit.amount(row.self) : 0;
    }
    return found;
  }

  void expectEstimate(Work exactWork, const Selector& selector) {
    const auto exact = ask(exactWork, selector, {});
    EXPECT_EQ(exact.share, 1);
    const auto found = ask(exactWork, selector);
    EXPECT_LT(found.share, 0.5);
    EXPECT_NEAR(found.total / exact.total, 1, selector.focus.empty() ? 0 : 0.1);
    EXPECT_NEAR(found.ofAll / found.total, 1, 1e-6);
    EXPECT_NEAR(found.ofQuery / exact.ofQuery, 1, 0.1);
  }
};

TEST_F(Subsets, OfBlocksAddUpToTheTotals) {
  std::mt19937 random(1);
  std::vector<CheckedSegment> segments;
  // Each hour has a block.
  for (unsigned hour = 0; hour < 100; ++hour) {
    const HostTraffic traffic{
        .time = kMadeUpTime - 1h * hour, .host = "a", .requests = 20 + hour % 24};
    segments.push_back(segmentOf("a", hour + 1, madeUpTraffic(traffic, random)));
  }
  receive(segments);
  expectEstimate(1ms, {.route = "/cart"});
  expectEstimate(1ms, {.labels = {{"host", "a"}}, .focus = {Pattern("query")}});
  EXPECT_EQ(ask(1s, {}).share, 1);
}

TEST_F(Subsets, OfRowsAddUpToTheTotals) {
  std::mt19937 random(1);
  for (unsigned round = 1; round <= 2; ++round) {
    auto profile = madeUpTraffic({.time = kMadeUpTime, .host = "a", .requests = 100'000}, random);
    // Rows that are lighter than a draw, and have a twentieth of the weight together.
    auto light = profile.records.samples.back();
    const auto frame = profile.dictionary.stacks[light.stack];
    for (std::uint32_t line = 100; line < 4100; ++line) {
      light.stack = profile.dictionary.stacks.add({frame.caller, frame.function, line});
      light.weight = 50ms;
      light.ticks = 5;
      profile.records.samples.push_back(light);
    }
    receive({segmentOf("a", round, profile)});
  }
  executeOnAll("TRUNCATE TABLE blocks");
  expectEstimate(1ms, {});
  expectEstimate(1ms, {.labels = {{"host", "a"}}, .focus = {Pattern("query")}});
  EXPECT_EQ(ask(10s, {}).share, 1);
}

}  // namespace
}  // namespace hotframe::clickhouse
