#include "daemon/query/diff/diff.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>
#include <set>

#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"
#include "daemon/query/diff/pairs.h"
#include "daemon/store/profile_source.h"

namespace hotframe {
namespace {

RowSums measureAt(const std::string& name, std::uint32_t line, const std::string& file = "a.php") {
  return {.name = name.empty() ? "{closure:" + file + ":" + std::to_string(line) + "}" : name,
          .file = file,
          .line = line,
          .cpuSeconds = 1};
}

// Base and new lines, with 0 for none.
using LinePairs = std::set<std::pair<std::uint32_t, std::uint32_t>>;

LinePairs pairedLines(const std::vector<RowSums>& base, const std::vector<RowSums>& next) {
  LinePairs found;
  for (const auto& pair : pairMeasures(base, next)) {
    found.emplace(pair.base != nullptr ? pair.base->line : 0,
                  pair.next != nullptr ? pair.next->line : 0);
  }
  return found;
}

TEST(Pairing, FollowsClosuresThatMovedOntoEachOthersLines) {
  EXPECT_EQ(
      pairedLines({measureAt("", 10), measureAt("", 20)}, {measureAt("", 20), measureAt("", 30)}),
      (LinePairs{{10, 20}, {20, 30}}));
}

TEST(Pairing, TellsANewClosureFromAMovedOneByTheFunctionsAround) {
  EXPECT_EQ(
      pairedLines({measureAt("f", 5), measureAt("", 10), measureAt("g", 15)},
                  {measureAt("f", 9), measureAt("", 10), measureAt("", 14), measureAt("g", 19)}),
      (LinePairs{{5, 9}, {0, 10}, {10, 14}, {15, 19}}));
}

TEST(Pairing, LeavesClosuresInPlaceWhereNothingMoved) {
  EXPECT_EQ(pairedLines({measureAt("", 10), measureAt("", 20), measureAt("f", 50)},
                        {measureAt("", 20), measureAt("", 30), measureAt("f", 50)}),
            (LinePairs{{50, 50}, {10, 0}, {20, 20}, {0, 30}}));
  EXPECT_EQ(pairedLines({measureAt("", 1), measureAt("", 2), measureAt("", 3), measureAt("", 4)},
                        {measureAt("", 2), measureAt("", 3), measureAt("", 4), measureAt("", 5)}),
            (LinePairs{{1, 0}, {2, 2}, {3, 3}, {4, 4}, {0, 5}}));
}

TEST(Pairing, AllowsForGrowthOfTheFunctionAbove) {
  EXPECT_EQ(pairedLines({measureAt("f", 5), measureAt("", 20), measureAt("", 23)},
                        {measureAt("f", 12), measureAt("", 30), measureAt("", 33)}),
            (LinePairs{{5, 12}, {20, 30}, {23, 33}}));
}

TEST(Pairing, FollowsAFileToAnotherNameOrCheckout) {
  EXPECT_EQ(pairedLines({measureAt("/a/old.php", 1, "/a/old.php"), measureAt("f", 5, "/a/old.php"),
                         measureAt("", 9, "/a/old.php")},
                        {measureAt("/b/new.php", 1, "/b/new.php"), measureAt("f", 6, "/b/new.php"),
                         measureAt("", 10, "/b/new.php")}),
            (LinePairs{{1, 1}, {5, 6}, {9, 10}}));
}

TEST(Pairing, KnowsCompiledTemplatesWhoseHashesHaveChanged) {
  const auto view = [](char digit, std::uint32_t line, std::uint32_t hottest, const char* callee) {
    const auto file = "storage/framework/views/" + std::string(40, digit) + ".php";
    auto row = measureAt(file, line, file);
    row.hottestLine = hottest;
    row.callee = callee;
    return row;
  };
  EXPECT_EQ(pairedLines({view('1', 1, 4, "e"), view('2', 2, 4, "similar_text"),
                         view('3', 3, 9, "gone"), view('4', 4, 2, "e")},
                        {view('a', 5, 4, "similar_text"), view('b', 6, 7, "added"),
                         view('c', 7, 4, "e"), view('4', 8, 4, "e")}),
            (LinePairs{{1, 7}, {2, 5}, {3, 0}, {0, 6}, {4, 8}}));
}

TEST(Pairing, IsGivenTheHottestLineOfAClosure) {
  Interner names;
  const auto root = names.intern(Frame{{}, names.intern(Function{"main", "a.php"}), 2});
  const auto closure = names.intern(Function{"{closure:a.php:10}", "a.php", "", 10});
  Records records;
  for (const std::uint32_t line : {11, 13, 13, 12}) {
    records.samples.push_back({{},
                               names.intern(Context{"shop"}),
                               names.intern(Frame{root, closure, line}),
                               {},
                               {},
                               Amount(1000),
                               1});
  }
  const auto side = diffSide(ProfileSource({names.take(), std::move(records)}), {});
  const auto row = std::ranges::find(side.measures, 10U, &RowSums::line);
  ASSERT_NE(row, side.measures.end());
  EXPECT_EQ(row->hottestLine, 13U);
}

TEST(Pairing, UsesEachMeasureOnce) {
  EXPECT_TRUE(
      rc::check([](const std::set<std::uint8_t>& before, const std::set<std::uint8_t>& after) {
        std::array<std::vector<RowSums>, 2> sides;
        for (const int side : {0, 1}) {
          for (const auto n : side == 0 ? before : after) {
            sides[side].push_back(measureAt(n % 3 == 0 ? "f" + std::to_string(n / 6) : "", n,
                                            n % 2 == 0 ? "a.php" : "b.php"));
          }
        }
        std::multiset<const RowSums*> used;
        for (const auto& pair : pairMeasures(sides[0], sides[1])) {
          used.insert({pair.base, pair.next});
        }
        used.erase(nullptr);
        RC_ASSERT(used.size() == before.size() + after.size());
        RC_ASSERT(std::set(used.begin(), used.end()).size() == used.size());
      }));
}

// 600 requests of about 8 ticks in ten functions. One in thirty has 100 more in "burst", and in
// each "grown" has `growth` on average. The five slowest are kept.
SideAnswer simulatedSide(std::mt19937& random, int seconds, double speed, double growth) {
  using namespace std::chrono_literals;
  constexpr int kRequests = 600;
  Interner names;
  std::vector<StackId> stacks;
  for (int i = 0; i < 12; ++i) {
    const auto name = i == 10 ? "grown" : i == 11 ? "burst" : "f" + std::to_string(i);
    stacks.push_back(names.intern(Frame{{}, names.intern(Function{name, "a.php"}), 1}));
  }
  const auto context = names.intern(Context{"shop", "/"});
  Tally tally;
  std::vector<Request> kept;
  for (int request = 0; request < kRequests; ++request) {
    const Second time(1'800'000'000s + 1s * (request * seconds / kRequests));
    Request whole{.id = "r", .context = context, .start = time};
    for (int i = 0; i < 12; ++i) {
      const double mean = i == 10 ? growth : i < 10 ? 0.8 : random() % 30 == 0 ? 100 : 1e-9;
      if (const auto ticks = std::poisson_distribution<unsigned>(mean * speed)(random)) {
        tally.add(Sample{time, context, stacks[i], {}, {}, ticks * 1ms, ticks});
        whole.steps.push_back({time, ticks * 1ms, stacks[i]});
        whole.wall += ticks * 1ms;
      }
    }
    const auto wall = whole.wall;
    tally.add(RequestTotal{
        time, context, {1, 0, wall, wall, wall, 0, {{RequestStats::bucketOf(wall), 1}}}});
    tally.add(Speed{time, context, wall, scaled(wall, 1 / speed).time()});
    if (wall > 50ms && kept.size() < kSlowestRequests) {
      kept.push_back(whole);
    }
  }
  Profile profile{names.take(), tally.take()};
  profile.records.requests = kept;
  return diffSide(ProfileSource(std::move(profile)), {});
}

TEST(Diff, AllowsForClustersAndMachinesAndStillFindsGrowth) {
  constexpr int kRuns = 7;
  std::mt19937 random(1);
  for (const int seconds : {1, 24}) {
    std::vector<SideAnswer> sides;
    sides.reserve(kRuns);
    for (int run = 0; run < kRuns; ++run) {
      sides.push_back(simulatedSide(random, seconds, 1 + 0.05 * run, 0.6));
    }
    const auto grown = simulatedSide(random, seconds, 1, 1.2);
    int alarms = 0;
    for (const auto& base : sides) {
      for (const auto& next : sides) {
        alarms += compareSides(base, next, {}).rows.empty() ? 0 : 1;
      }
      EXPECT_EQ(compareSides(base, grown, {}).rows.at(0).name, "grown");
    }
    EXPECT_LE(alarms, 4) << seconds;
  }
}

}  // namespace
}  // namespace hotframe
