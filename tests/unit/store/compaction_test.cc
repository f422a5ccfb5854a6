#include <SQLiteCpp/Database.h>

#include <set>
#include <thread>

#include "daemon/store/profile_source.h"
#include "tests/unit/store/store_fixture.h"

namespace hotframe {
namespace {

// All that was appended, with its times as coarse as the store says that they are.
Profile modelOf(const std::vector<Profile>& appended, const Store& store) {
  Interner names;
  Records all;
  for (const auto& profile : appended) {
    Importer imported(profile.dictionary, names);
    const auto add = [&](auto record, auto& list) {
      record.time -=
          record.time.time_since_epoch() % store.resolution(record.time, record.time + 1s);
      record.context = imported(record.context);
      list.push_back(record);
    };
    for (auto sample : profile.records.samples) {
      sample.stack = imported(sample.stack);
      sample.opcode = imported(sample.opcode);
      add(sample, all.samples);
    }
    for (const auto& loss : profile.records.losses) {
      add(loss, all.losses);
    }
    for (const auto& total : profile.records.requestTotals) {
      add(total, all.requestTotals);
    }
    for (const auto& speed : profile.records.speeds) {
      add(speed, all.speeds);
    }
  }
  return {names.take(), std::move(all)};
}

Selector anySelector(std::mt19937& random, const std::vector<Profile>& appended) {
  const auto sometimes = [&] { return random() % 4 == 0; };
  const auto anyTime = [&]() -> Second {
    return appended[random() % appended.size()].period().first + 1s * (random() % 8);
  };
  Selector selector;
  selector.since = sometimes() ? selector.since : anyTime();
  selector.until = sometimes() ? selector.until : std::max(selector.since, anyTime());
  selector.service = sometimes() ? std::optional("shop") : std::nullopt;
  selector.route = sometimes() ? std::optional("/1") : std::nullopt;
  selector.labels.resize(sometimes() ? 1 : 0, {"host", "web1"});
  selector.state = sometimes() ? std::optional(ThreadState::kBlocked) : std::nullopt;
  selector.focus.resize(sometimes() ? 1 : 0, Pattern("f[12]"));
  selector.ignore.resize(sometimes() ? 1 : 0, Pattern("md5"));
  return selector;
}

TEST_F(SqliteStore, AnswersAsIfNothingHadBeenCompacted) {
  const Retention retention{.seconds = 10min, .minutes = 1h};
  auto store = open(retention);
  std::mt19937 random(1);
  std::vector<Profile> appended;
  std::set<std::chrono::seconds> resolutions;
  for (auto now = kMadeUpTime; now < kMadeUpTime + 4h; now += 1s * (random() % 2 == 0 ? 20 : 490)) {
    const auto late = 1s * (random() % 5 == 0 ? random() % 9000 : 5);
    store->append(appended.emplace_back(variedProfile(random(), now - late, 20)), {});
    if (random() % 3 != 0) {
      store->maintain(now);
    }
    if (random() % 10 == 0) {
      store.reset();
      store = open(retention);
    }
    const ProfileSource model(modelOf(appended, *store));
    for (int i = 0; i < 4; ++i) {
      const auto selector = anySelector(random, appended);
      // Late data is finer than the rest for a moment, so a step must not cut through the rest.
      const auto resolution = store->resolution(selector.since, selector.until);
      resolutions.insert(resolution);
      const Grouping grouping{.stacks = random() % 2 == 0,
                              .contexts = random() % 2 == 0,
                              .step = resolution * (random() % 3),
                              .speeds = true};
      const auto answer = store->aggregate(selector, grouping);
      ASSERT_FALSE(answer.partial);
      ASSERT_EQ(linesOf(answer.profile), linesOf(model.aggregate(selector, grouping).profile));
      ASSERT_EQ(linesOf(store->functionTimes(selector)), linesOf(model.functionTimes(selector)));
    }
  }
  EXPECT_EQ(resolutions, (std::set<std::chrono::seconds>{1s, 60s, 3600s}));
}

TEST(FunctionTimes, CountRecursionOnceEvenAmongNamesakes) {
  Interner names;
  StackId stack{};
  for (const auto& function : {Function{"f", "a.php", "", 1}, Function{"g", "a.php"},
                               Function{"f", "a.php", "", 9}, Function{"g", "a.php"}}) {
    stack = names.intern(Frame{stack, names.intern(function)});
  }
  const Sample sample{kMadeUpTime, names.intern(Context{}), stack, {}, {}, 7ns, 1};
  const ProfileSource source({names.take(), {{sample}}});
  const auto lines = linesOf(source.functionTimes({}));
  EXPECT_EQ(lines.at("f"), (std::vector<std::uint64_t>{0, 7}));
  EXPECT_EQ(lines.at("g"), (std::vector<std::uint64_t>{7, 7}));
}

TEST_F(SqliteStore, CountsEverythingOnceWhileItIsBeingCompacted) {
  const auto store = open({.seconds = 2min, .minutes = 30min});
  std::atomic<std::uint64_t> stored = 0;
  std::atomic<bool> done = false;
  const std::jthread writer([&] {
    for (unsigned i = 0; i < 60; ++i) {
      store->append(countedProfile(i), {});
      ++stored;
      store->maintain(countedProfile(i).period().last);
    }
    done = true;
  });
  while (!done) {
    const std::uint64_t before = stored;
    for (const auto count : segmentsCounted(*store)) {
      ASSERT_GE(count, before);
      ASSERT_LE(count, stored + 1);
    }
  }
}

TEST_F(SqliteStore, CompactionWaitsForAReaderThatHoldsTheWriteLock) {
  const auto store = open();
  const auto maintainWhileLocked = [&](Second now) {
    SQLite::Database reader(hourFiles().at(0).string(), SQLite::OPEN_READWRITE);
    reader.exec("BEGIN IMMEDIATE");
    const std::jthread release([&] {
      std::this_thread::sleep_for(100ms);
      reader.exec("ROLLBACK");
    });
    EXPECT_NO_THROW(store->maintain(now));
  };
  const Second time = kMadeUpTime + 50s;
  store->append(madeUpProfile(1, time), {});
  store->maintain(time);
  store->append(madeUpProfile(2, time), {});
  maintainWhileLocked(time);
  EXPECT_EQ(store->summary().counters.compactions, 0U);
  maintainWhileLocked(time + 20s);
  EXPECT_GT(store->summary().counters.compactions, 0U);
}

TEST_F(SqliteStore, KeepsATimelineThroughCompaction) {
  const auto store = open();
  const auto profile = madeUpProfile(7);
  store->append(profile, {});
  store->maintain(kMadeUpTime + 72h);
  const auto found = store->findRequests({.id = "7", .limit = 1, .timelines = true}).profile;
  EXPECT_EQ(extract(found.dictionary, found.records),
            extract(profile.dictionary, {.requests = profile.records.requests}));
}

TEST_F(SqliteStore, OneUsersRequestsDoNotDisplaceAnothers) {
  const auto store = open();
  for (unsigned i = 0; i < 40; ++i) {
    auto profile = madeUpProfile(i);
    auto& request = profile.records.requests.front();
    request.context = profile.dictionary.contexts.add({"shop", "/", {{"uid", i == 0 ? "1" : "2"}}});
    request.wall = 1ms * i;
    request.draw = 100 - i;
    store->append(profile, {});
  }
  store->maintain(kMadeUpTime + 20min);
  EXPECT_EQ(store->findRequests({.id = "0", .limit = 1}).profile.records.requests.size(), 1U);
  EXPECT_EQ(store->findRequests({.id = "1", .limit = 1}).profile.records.requests.size(), 0U);
}

TEST_F(SqliteStore, RefusesAQueryOverItsLimits) {
  open()->append(madeUpProfile(1, kMadeUpTime, 1000), {});
  const auto store = openSqliteStore(folder_.path(), {}, {.bytes = 10'000});
  EXPECT_THROW(store->aggregate({}, {.stacks = true}), QueryLimitError);
  const Asker gone{.isWaiting = [] { return false; }};
  EXPECT_THROW(store->aggregate({}, {.asker = &gone}), QueryLimitError);
  EXPECT_EQ(store->summary().counters.queriesOverLimit, 2U);
}

TEST_F(SqliteStore, KeepsItsIdAndAccountsWhenReopened) {
  const AgentKey kept{33, ~std::uint64_t{0}};
  const Account account{5s, kMadeUpTime};
  const auto id = open()->id();
  open()->append({}, {{kept, account}, {{1, 1}, account}});
  open()->append({}, {{{1, 1}, std::nullopt}});
  const auto store = open();
  EXPECT_EQ(store->id(), id);
  EXPECT_EQ(store->accounts(), (std::map<AgentKey, Account>{{kept, account}}));
}

TEST_F(SqliteStore, KeepsTheSlowestAndTheLowestDrawsOfAWindow) {
  const auto store = open();
  std::map<Duration, std::string, std::greater<>> byWall;
  std::map<std::uint32_t, std::string> byDraw;
  for (unsigned i = 0; i < 30; ++i) {
    const auto profile = madeUpProfile(i);
    const auto& request = profile.records.requests.front();
    byWall[request.wall] = byDraw[request.draw] = request.id;
    store->append(profile, {});
  }
  store->maintain(kMadeUpTime + 72h);
  std::set<std::string> expected;
  for (auto at = byWall.begin(); at != std::next(byWall.begin(), kSlowestRequests); ++at) {
    expected.insert(at->second);
  }
  for (auto at = byDraw.begin(); at != std::next(byDraw.begin(), kRandomRequests); ++at) {
    expected.insert(at->second);
  }
  std::set<std::string> kept;
  for (const auto& request : store->findRequests({.limit = 100}).profile.records.requests) {
    kept.insert(request.id);
  }
  EXPECT_EQ(kept, expected);
}

}  // namespace
}  // namespace hotframe
