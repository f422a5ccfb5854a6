// What makes a segment count once in ClickHouse, and what retention drops.
#include <rapidcheck.h>

#include <future>

#include "daemon/clickhouse/commit_rows.h"
#include "daemon/clickhouse/plan.h"
#include "daemon/clickhouse/sql.h"
#include "daemon/clickhouse/upkeep.h"
#include "tests/e2e/clickhouse/stores/both_stores.h"

namespace hotframe::clickhouse {
namespace {

TEST_F(BothStores, CountARepeatOnceHoweverItComes) {
  const auto segment = [](unsigned n) {
    return segmentOf("a", n, hostProfile(n, kMadeUpTime, "a"));
  };
  receive({segment(1), segment(2), segment(2)});
  clickhouse_ = open();
  receive({segment(2), segment(3)});
  clickhouse_->maintain(later_ + 72h);
  receive({segment(1), segment(3), segment(4)});
  expectSameEverywhere();
}

TEST_F(BothStores, AddTheSpeedsToADatabaseThatLacksThem) {
  for (auto& shard : shards_) {
    auto& server = shard.server();
    server.execute("DROP TABLE speeds");
    server.execute("DROP TABLE speeds_rows");
  }
  clickhouse_ = open();
  receiveRound(kMadeUpTime);
  EXPECT_EQ(number("SELECT count() FROM speeds"), 5);
  expectSameEverywhere();
}

TEST_F(BothStores, AddOutcomesToAViewThatLacksThem) {
  for (auto& shard : shards_) {
    auto& server = shard.server();
    server.execute("DROP TABLE requests");
    server.execute(fmt::format("CREATE VIEW requests AS SELECT status FROM `{}`.requests_rows",
                               server.database()));
  }
  clickhouse_ = open();
  receive({segmentOf("a", 1, hostProfile(3, kMadeUpTime, "a"))});
  EXPECT_EQ(sameRequests({.limit = 9}), 1);  // which has each shard checked
  EXPECT_EQ(number("SELECT count() FROM requests WHERE outcome = 'timeout' AND status = 203"), 1);
}

TEST_F(BothStores, IgnoreACommitThatIsHalfWrittenOrOvertaken) {
  const auto profile = hostProfile(1, kMadeUpTime, "a");
  auto& server = shards_[shardOf("a", shards_.size())].server();
  const auto head = readHead(server);
  StoredNames stored;
  CommitRows rows(server, head.epoch, stored);
  rows.add(profile);
  const auto stalled = rows.finish();
  EXPECT_EQ(sameSums({}, {}) + number("SELECT count() FROM host_samples"), 0);

  receive({segmentOf("a", 1, profile)});
  EXPECT_FALSE(commitSeconds(server, stalled, head, {{"a", 1}}));
  const auto fresher = readHead(server);
  clickhouse_->maintain(later_);
  EXPECT_FALSE(commitSeconds(server, stalled, fresher, {{"b", 1}}));
  for (auto rollUp : readCommits(server)) {
    if (rollUp.level != Level::kSeconds) {
      rollUp.id = stalled.id;
      commitRollUp(server, rollUp);
    }
  }
  EXPECT_EQ(number(fmt::format("SELECT count() FROM commits WHERE commit_id = {}", stalled.id)), 0);
  expectSameEverywhere();
}

TEST_F(BothStores, IgnoreARollUpThatBreaksOff) {
  receiveRound(kMadeUpTime);
  executeOnAll("RENAME TABLE requests_rows TO away");
  EXPECT_THROW(clickhouse_->maintain(later_), ServerError);
  executeOnAll("RENAME TABLE away TO requests_rows");
  EXPECT_GT(number("SELECT count() FROM function_times_rows WHERE level = 1"), 0);
  expectSameEverywhere();
  clickhouse_->maintain(later_ + 72h);
  expectSameEverywhere();
}

TEST_F(BothStores, StayExactWhileDaemonsRace) {
  constexpr unsigned kRounds = 6;
  std::vector<CheckedSegment> segments;
  for (unsigned n = 1; n <= kRounds; ++n) {
    auto profile = hostProfile(n, kMadeUpTime, "a");
    for (auto& sample : profile.records.samples) {
      sample.weight = 1ms;
    }
    segments.push_back(segmentOf("a", n, profile));
  }
  receive({segments[0]});
  const auto each = sqlite_->aggregate({}, {}).profile.sampledTime();
  // All send each segment at once, roll up and drop, and look at the sum in between.
  const auto race = [&](std::unique_ptr<ClickHouseStore> store) {
    std::size_t fresh = 0;
    for (unsigned n = 1; n < kRounds; ++n) {
      fresh += store->deliver({.segments = {segments[n]}});
      store->maintain(later_ + 40min * n);
      const auto sum = store->aggregate({}, {.stacks = true}).profile.sampledTime();
      EXPECT_TRUE(sum % each == 0s && sum > each * n && sum <= each * kRounds) << sum.count();
    }
    return fresh;
  };
  std::vector<std::future<std::size_t>> daemons(3);
  for (auto& daemon : daemons) {
    daemon = std::async(std::launch::async, race, open());
  }
  EXPECT_EQ(daemons[0].get() + daemons[1].get() + daemons[2].get(), kRounds - 1);
  sqlite_->receive({"a"}, segments);
  expectSameEverywhere();
}

TEST_F(BothStores, DropPartitionsWithTheirNamesAndRememberOrigins) {
  const auto now = currentSecond();
  const auto segment = segmentOf("a", 1, hostProfile(1, now - 3h, "a"));
  receive({segment});
  EXPECT_TRUE(open({.age = 1h})->aggregate({}, {}).profile.records.empty());
  clickhouse_->setRetention({.age = 240h});
  clickhouse_->maintain(now + 239h);
  expectSameEverywhere();
  clickhouse_->maintain(now + 290h);
  EXPECT_TRUE(clickhouse_->period().empty());
  EXPECT_EQ(number("SELECT count() FROM system.parts WHERE active AND rows > 0 AND database = "
                   "currentDatabase() AND table NOT IN ('commits', 'layout', 'origins')"),
            0);
  EXPECT_EQ(clickhouse_->deliver({.segments = {segment}}), 0);
  EXPECT_EQ(clickhouse_->deliver({.segments = {segmentOf("a", 2, hostProfile(1, now - 3h, "a"))}}),
            1);
  expectSameEverywhere();
}

TEST_F(BothStores, CountEpochsToTellWhatIsOldWhenTheClockIsInDoubt) {
  const Retention retention{.age = 30h};
  auto& server = shards_[shardOf("a", shards_.size())].server();
  receive({segmentOf("a", 1, hostProfile(1, kMadeUpTime, "a"))});
  auto now = later_ + 900h;
  const auto passHours = [&](int hours) {
    for (; hours > 0; --hours) {
      beginEpoch(server, epochOf(now += 1h));
    }
    clickhouse_->maintain(now);
    dropExpired(server, now, Clock::kInDoubt, retention);
  };
  passHours(30);
  expectSameEverywhere();
  passHours(1);
  EXPECT_TRUE(clickhouse_->period().empty());
}

TEST_F(BothStores, GoOnRollingUpAfterAClockThatWasAhead) {
  for (auto& shard : shards_) {
    beginEpoch(shard.server(), epochOf(later_ + 900h));
  }
  receiveRound(kMadeUpTime);
  const auto store = openStore(options_, "central", kKeepAll, {}, {.epoch = 1s});
  store->startMaintenance();
  for (const auto end = currentSecond() + 90s;
       number("SELECT count() FROM commits WHERE level = 2 AND last_time >= first_time") == 0;) {
    ASSERT_LT(currentSecond(), end);
    std::this_thread::sleep_for(100ms);
  }
}

TEST_F(BothStores, ListAHostsLastReportAfterOneFromTheFuture) {
  for (const auto time : {later_ + 900h, currentSecond()}) {
    for (Inbox* store : std::vector<Inbox*>{sqlite_.get(), clickhouse_.get()}) {
      store->receive({"web", time, "report"}, {});
    }
    EXPECT_EQ(clickhouse_->hosts(), sqlite_->hosts());
  }
}

TEST_F(BothStores, SayThatAnAnswerLacksNames) {
  receiveRound(kMadeUpTime);
  executeOnAll("TRUNCATE TABLE stacks");
  executeOnAll("TRUNCATE TABLE blocks");
  // From rows, and from the blocks that are made of those.
  for (int turn = 0; turn < 2; ++turn) {
    const auto answer = clickhouse_->aggregate({}, {.stacks = true});
    EXPECT_TRUE(answer.partial);
    EXPECT_EQ(answer.profile.sampledTime(), sqlite_->aggregate({}, {}).profile.sampledTime());
    EXPECT_EQ(answer.profile.dictionary.leaf(answer.profile.records.samples[0].stack).name,
              "[unresolved]");
    clickhouse_->maintain(later_);
  }
}

TEST_F(BothStores, ReadBackEveryLiteral) {
  auto& server = shards_.front().server();
  EXPECT_TRUE(rc::check([&](const std::vector<std::string>& texts) {
    std::string list = "''";
    for (const auto& text : texts) {
      list += ", " + literal(fmt::format("{0}\\'{0}", text));
    }
    const auto read = server.select("SELECT [" + list + "]").get<std::vector<std::string>>();
    RC_ASSERT(read.size() == texts.size() + 1);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      RC_ASSERT(read[i + 1] == fmt::format("{0}\\'{0}", texts[i]));
    }
  }));
}

// Ids are stored, so other daemons and later releases have to make the same.
TEST(ContentIds, NeverChange) {
  const auto hex = [](const ContentId& id) { return fmt::format("{:02x}", fmt::join(id, "")); };
  const auto function = idOf(Function{"Cart::total", "src/Cart.php", "Cart", 12});
  EXPECT_EQ(hex(function), "5246da670d21700ad0908ce615468a8d");
  EXPECT_EQ(hex(idOf(Frame{.line = 14, .tier = JitTier::kTrace}, {}, function)),
            "c62607a44b2248236222525a2173a109");
  EXPECT_EQ(hex(idOf(Context{"shop", "/cart", {{"env", "prod"}}})),
            "79b009340f2d2f5e474140d1074fdcaa");
  std::string shards;
  for (char key = 'a'; key <= 'z'; ++key) {
    shards += std::to_string(shardOf({&key, 1}, 4));
    EXPECT_TRUE(shardOf({&key, 1}, 5) == 4 || shardOf({&key, 1}, 5) == shardOf({&key, 1}, 4));
  }
  EXPECT_EQ(shards, "33202331111131001132203222");
}

TEST(Plan, CoversEveryCommitOfSecondsOnce) {
  EXPECT_TRUE(rc::check([] {
    // Three epochs of two minutes of two commits each, rolled up and dropped to some extent.
    const auto minutes = *rc::gen::inRange<std::uint64_t>(0, 7);
    const auto hours =
        *rc::gen::inRange<std::uint64_t>(0, std::min<std::uint64_t>(minutes / 2, 2) + 1);
    const auto secondsFrom = *rc::gen::inRange<std::uint64_t>(0, hours + 1);
    const auto minutesFrom = *rc::gen::inRange<std::uint64_t>(0, secondsFrom + 1);
    std::vector<Commit> commits;
    const auto add = [&](Level level, std::uint64_t size, std::uint64_t from, std::uint64_t to) {
      for (auto after = from * 4; after < to; after += size) {
        commits.push_back({level, static_cast<Epoch>(after / 4), 0, after, after + size});
      }
    };
    add(Level::kSeconds, 1, secondsFrom, 12);
    add(Level::kMinutes, 2, minutesFrom, minutes * 2);
    add(Level::kHours, 4, 0, hours * 4);
    for (const auto wanted : kLevels) {
      std::vector<int> counts(12);
      for (const auto& commit : coverOf(commits, wanted)) {
        RC_ASSERT(commit.level <= wanted || commit.epoch < secondsFrom);
        for (auto n = commit.after; n < commit.through; ++n) {
          ++counts[n];
        }
      }
      RC_ASSERT(counts == std::vector<int>(12, 1));
    }
  }));
}

}  // namespace
}  // namespace hotframe::clickhouse
