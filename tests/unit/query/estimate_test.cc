// Estimates, for whoever asks for one about many stacks.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "daemon/query/asked_source.h"
#include "daemon/query/code/found_tree.h"
#include "daemon/query/diff/diff.h"
#include "daemon/query/exports/export.h"
#include "daemon/query/queries.h"
#include "daemon/query/views/views.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "tests/unit/agent/scratch_folder.h"
#include "tests/unit/made_up_traffic.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

// Eight hours of 60 hosts, with a block for each of both. In the second hour there is five times
// the traffic, and from the seventh on "query" takes thrice as long. Every third host runs a blog.
// One host has a route of its own.
class Estimates : public testing::Test {
 protected:
  static constexpr Second kFirstHour{500'000h};

  static void SetUpTestSuite() {
    folder_.emplace();
    store_ =
        openSqliteStore(folder_->path(), {.age = std::chrono::years(100)}, {.exactWork = 10ms});
    std::mt19937 random(1);
    for (int hour = 0; hour < 8; ++hour) {
      Interner names;
      Records records;
      for (int host = 0; host < 60; ++host) {
        const auto own = madeUpTraffic({.time = kFirstHour + 1h * hour + 1min * host,
                                        .host = fmt::format("web{}", host),
                                        .service = host % 3 == 0 ? "blog" : "shop",
                                        .route = host == 41 ? "/rare" : "/cart",
                                        .requests = hour == 1 ? 100U : 20U,
                                        .query = hour >= 6 ? 3U : 1U},
                                       random);
        Importer imported(own.dictionary, names);
        for (auto sample : own.records.samples) {
          sample.context = imported(sample.context);
          sample.stack = imported(sample.stack);
          records.samples.push_back(sample);
        }
        records.requestTotals.push_back(own.records.requestTotals.front());
        records.requestTotals.back().context = records.samples.back().context;
      }
      store_->append({names.take(), std::move(records)}, {});
    }
    store_->maintain(kFirstHour + 9h);
  }
  static void TearDownTestSuite() {
    store_.reset();
    folder_.reset();
  }

  using Words = std::vector<std::pair<std::string, std::string>>;

  static Parameters parametersOf(const Words& words) {
    Parameters parameters;
    for (const auto& [name, value] : words) {
      parameters.add(name, value);
    }
    if (!parameters.has("estimate")) {
      parameters.add("estimate", "1");
    }
    return parameters;
  }
  static auto ask(auto query, const Words& words) {
    const auto parameters = parametersOf(words);
    const AskedSource source(*store_, parameters);
    auto answer = query(source, parameters);
    source.qualify(answer);
    return answer;
  }
  static std::string hours(int since, int until) {
    const auto at = [](int hour) { return (kFirstHour + 1h * hour).time_since_epoch().count(); };
    return fmt::format("{}..{}", at(since), at(until));
  }
  static double selfOfAll(const TopAnswer& answer) {
    double sum = 0;
    for (const auto& row : answer.rows) {
      sum += row.selfSeconds;
    }
    return sum;
  }

  static inline std::optional<agent::ScratchFolder> folder_;
  static inline std::unique_ptr<Store> store_;
};

TEST_F(Estimates, AddUpToTheExactTotalAndSaySo) {
  const auto exact = ask(top, {{"by", "line"}, {"estimate", "0"}});
  EXPECT_EQ(toJson(exact), toJson(top(*store_, parametersOf({{"by", "line"}}))));
  const auto answer = ask(top, {{"by", "line"}});
  EXPECT_GT(answer.estimatedFrom, 0.03);
  EXPECT_LT(answer.estimatedFrom, 0.2);
  EXPECT_TRUE(answer.note.starts_with("this is estimated from ")) << answer.note;
  EXPECT_EQ(fromJson<TopAnswer>(toJson(answer)).estimatedFrom, answer.estimatedFrom);
  EXPECT_EQ(answer.totalSeconds, exact.totalSeconds);
  EXPECT_EQ(answer.samples, exact.samples);
  EXPECT_NEAR(selfOfAll(answer), exact.totalSeconds, 1e-6);
  EXPECT_NEAR(answer.rows.at(1).selfSeconds / exact.rows.at(1).selfSeconds, 1, 0.1);
  EXPECT_EQ(toJson(ask(top, {{"by", "line"}})), toJson(answer));
}

TEST_F(Estimates, AreMadeOnlyForWhoeverAsks) {
  const Parameters byLine{{"by", "line"}};
  const AskedSource source(*store_, byLine);
  auto answer = top(source, byLine);
  source.qualify(answer);
  EXPECT_EQ(toJson(answer), toJson(top(*store_, byLine)));
}

TEST_F(Estimates, AreNotMadeOfWhatIsLittleWork) {
  EXPECT_FALSE(ask(top, {}).estimatedFrom);
  EXPECT_FALSE(ask(top, {{"by", "line"}, {"label", "host=web7"}}).estimatedFrom);
  // Nothing matches in any hour.
  EXPECT_FALSE(ask(top, {{"by", "line"}, {"route", "/none"}}).estimatedFrom);
}

TEST_F(Estimates, FindARouteThatIsInFewBlocks) {
  const auto answer = ask(top, {{"by", "line"}, {"route", "/rare"}});
  EXPECT_GT(answer.totalSeconds, 0);
  EXPECT_NEAR(selfOfAll(answer), answer.totalSeconds, 1e-6);
}

TEST_F(Estimates, ScaleWhatAPatternChooses) {
  const auto exact = ask(top, {{"focus", "query"}, {"estimate", "0"}});
  const auto answer = ask(top, {{"focus", "query"}});
  EXPECT_TRUE(answer.estimatedFrom);
  EXPECT_NEAR(answer.totalSeconds / exact.totalSeconds, 1, 0.1);
  EXPECT_NEAR(static_cast<double>(answer.samples) / 100, answer.totalSeconds, 0.5);
}

TEST_F(Estimates, GiveATreeThatAddsUp) {
  const auto answer = ask(tree, {});
  EXPECT_TRUE(answer.estimatedFrom);
  ASSERT_EQ(answer.rows.size(), 3U);
  EXPECT_NEAR(answer.rows[0].function.totalSeconds, answer.profileSeconds, 1e-6);
  EXPECT_EQ(answer.rows[0].selfSeconds, 0);
}

TEST(ScaledTree, HasNoWeightThatOnlyRoundingMade) {
  CallTree tree;
  tree.nodes = {{0, 0, Amount(0), Amount(5)},
                {0, 1, Amount(1), Amount(5)},
                {1, 2, Amount(1), Amount(1)},
                {1, 3, Amount(1), Amount(3)}};
  tree.scale(1.4);
  EXPECT_EQ(tree.nodes[0].total, Amount(6));
  EXPECT_EQ(tree.cutOff(), (std::vector{Amount(0), Amount(0), Amount(0), Amount(3)}));
}

TEST_F(Estimates, LeaveNoHolesInAChart) {
  const auto answer = ask(activity, {{"focus", "render"}});
  EXPECT_TRUE(answer.estimatedFrom);
  EXPECT_LE(answer.steps.cpu.size(), 33U);
  EXPECT_GT(std::ranges::min(answer.steps.cpu), 0);
}

TEST_F(Estimates, AreNeverStreamed) {
  for (const auto& [route, blocks] : {std::pair("/cart", 8 * 59), {"/rare", 8}}) {
    const auto parameters = parametersOf({{"format", "folded"}, {"route", route}});
    const AskedSource source(*store_, parameters);
    auto file = streamedDownload(source, parameters);
    std::ptrdiff_t lines = 0;
    file.write([&](std::string_view bytes) { lines += std::ranges::count(bytes, '\n'); });
    source.qualify(file);
    EXPECT_FALSE(file.estimatedFrom);
    EXPECT_EQ(lines, 2 * blocks);
  }
}

TEST_F(Estimates, WidenADiffsIntervalsAndStillShowWhatChanged) {
  const auto grown = [&](const char* estimate) {
    const auto answer = ask(
        diff,
        {{"base", hours(0, 4)}, {"new", hours(6, 8)}, {"estimate", estimate}, {"per", "request"}});
    EXPECT_EQ(answer.estimatedFrom.has_value(), estimate == std::string_view("1"));
    EXPECT_EQ(answer.changeCount, 2U) << toJson(answer);  // in each service
    EXPECT_EQ(answer.rows.at(0).name + answer.rows.at(1).name, "queryquery");
    return answer.rows[0].highSeconds - answer.rows[0].lowSeconds;
  };
  EXPECT_GT(grown("1"), grown("0"));
  for (const auto* per : {"request", "total", "share"}) {
    EXPECT_EQ(ask(diff, {{"base", hours(2, 4)}, {"new", hours(4, 6)}, {"per", per}}).changeCount,
              0U);
  }
}

TEST_F(Estimates, KeepATreesFirstPassIfTheSecondIsTooMuch) {
  struct Recount final : Projection {
    std::unique_ptr<Walk> begin(std::vector<Site> /*sites*/, std::size_t /*frames*/) override {
      ADD_FAILURE() << "it was given stacks";
      return nullptr;
    }
    Needs needs() const override {
      return {.ifTooMuch = IfTooMuch::kReadNone, .isSecondPass = true};
    }
  } second;
  const AskedSource source(*store_, parametersOf({}));
  EXPECT_EQ(source.project({}, second).subset.share, 0);
  Answer answer;
  source.qualify(answer);
  EXPECT_EQ(answer.estimatedFrom, 1);
}

TEST_F(Estimates, EndWhenNobodyWaits) {
  const AskedSource source(*store_, {}, [] { return false; });
  EXPECT_THROW(top(source, {}), QueryLimitError);
}

}  // namespace
}  // namespace hotframe
