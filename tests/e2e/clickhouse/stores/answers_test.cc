// Both stores give equal answers.
#include "daemon/net/unavailable.h"
#include "tests/e2e/clickhouse/stores/both_stores.h"

namespace hotframe::clickhouse {
namespace {

// On a minute, and shortly before the end of an hour.
constexpr Second kStart = kMadeUpTime + 59min;

TEST_F(BothStores, AreEmptyAlike) {
  EXPECT_EQ(sameSums({}, {.stacks = true, .contexts = true}) + sameFunctions({}), 0);
  EXPECT_EQ(sameRequests({.limit = 5}), 0);
  clickhouse_->maintain(later_);
  EXPECT_TRUE(clickhouse_->period().empty());
  EXPECT_TRUE(clickhouse_->hosts().empty());
  EXPECT_TRUE(clickhouse_->pauses().empty());
  EXPECT_EQ(clickhouse_->summary().error, "");
}

TEST_F(BothStores, ChooseAndGroupAlike) {
  skipToLater();
  receiveRound(kStart);
  clickhouse_->maintain(later_);
  receiveRound(kStart + 30s);
  const std::vector<Selector> selectors{
      {},
      {kStart + 7s, kStart + 125s},
      {.service = "shop", .state = ThreadState::kCpu},
      {.route = "/cart"},
      {.route = "", .labels = {{"version", ""}}},
      {.labels = {{"host", "web1"}, {"version", "0"}}},
      {.focus = {Pattern("^f[12]$")}},
      {.focus = {Pattern("f1"), Pattern("f2")}, .ignore = {Pattern("md5"), Pattern("f3")}},
      {.labels = {{"version", "1"}}, .state = ThreadState::kBlocked, .ignore = {Pattern("md5")}},
      {.measure = "allocated"},
      {.labels = {{"host", "web3"}}, .measure = "allocated"},
      {.labels = {{"host", "web2"}}, .focus = {Pattern("f")}, .ignore = {Pattern("(?i)F3")}}};
  const std::vector<Grouping> groupings{
      {.speeds = true},
      {.contexts = true, .step = 7s, .speeds = true},
      {.stacks = true, .step = 1min, .histograms = false},
      {.stacks = true, .contexts = true, .step = 1s},
      {.contexts = true, .hosts = false, .speeds = true},
      {.stacks = true},
      {.stacks = true, .contexts = true, .step = 1h, .hosts = false}};
  for (std::size_t i = 0; i < selectors.size(); ++i) {
    SCOPED_TRACE(i);
    EXPECT_GT(sameFunctions(selectors[i]), 0);
    sameRequests({.selector = selectors[i], .limit = 4, .timelines = i % 2 == 0});
    // The first gets every grouping, and each other one a few.
    for (std::size_t j = i % 3; j < groupings.size(); j += i == 0 ? 1 : 3) {
      SCOPED_TRACE(j);
      EXPECT_GT(sameSums(selectors[i], groupings[j]), 0);
    }
  }
  EXPECT_EQ(sameSums({.service = "none"}, {.stacks = true}) + sameFunctions({.route = "none"}), 0);
  EXPECT_EQ(sameRequests({.id = "7", .limit = 9, .timelines = true}), 1);
  EXPECT_GT(sameRequests({.slowerThan = 200ms, .limit = SIZE_MAX}), 0);
  EXPECT_EQ(sameRequests({.limit = 0}), 0);
  std::size_t ofEachOutcome = 0;
  for (std::uint32_t outcome = 0; outcome < kOutcomeNames.size(); ++outcome) {
    ofEachOutcome += sameRequests({.limit = 1000, .outcome = Outcome{outcome}});
  }
  EXPECT_EQ(ofEachOutcome, sameRequests({.limit = 1000}));
  EXPECT_GT(sameRequests({.limit = 1000, .statuses = {200, 299}}), 0);
  EXPECT_EQ(sameRequests({.limit = 1000, .statuses = {100, 199}}), 0);
  EXPECT_EQ(clickhouse_->period().first, sqlite_->period().first);
  EXPECT_EQ(clickhouse_->period().last, sqlite_->period().last);
  EXPECT_EQ(clickhouse_->summary().losses, sqlite_->summary().losses);
}

TEST_F(BothStores, AgreeThroughRollUpsAndLateData) {
  const Selector seconds{kStart + 7s, kStart + 125s};
  skipToLater();
  receiveRound(kStart);
  receiveRound(kStart - 3h);
  clickhouse_->maintain(later_);
  // Minutes, with seconds that are not rolled up and that are hours late.
  receiveRound(kStart + 30s);
  clickhouse_->maintain(later_ + 1min);
  receiveRound(kStart - 3h);
  expectSameEverywhere({kStart - 3h + 7s, kStart + 125s}, 1min);
  EXPECT_EQ(number("SELECT sum(weight_ns) FROM fleet_samples"),
            sqlite_->aggregate({}, {}).profile.sampledTime().count());

  clickhouse_->maintain(later_ + 2h);
  EXPECT_EQ(number("SELECT count() FROM host_samples_rows WHERE level = 0"), 0);
  expectSameEverywhere({kStart, kStart + 2min}, 1min);
  // A minute is in a range if its start is.
  EXPECT_EQ(factsOf(clickhouse_->functionTimes(seconds)),
            factsOf(sqlite_->functionTimes({kStart + 1min, kStart + 3min})));
  EXPECT_GT(sameRequests({.selector = seconds, .limit = 100}), 0);

  clickhouse_->maintain(later_ + 72h);
  EXPECT_EQ(number("SELECT count() FROM function_times_rows WHERE level < 2"), 0);
  EXPECT_EQ(clickhouse_->resolution(kStart, kStart + 1s), 1h);
  receiveRound(kStart);
  expectSameEverywhere({}, 1h);
  EXPECT_EQ(number("SELECT sum(self_ns) FROM function_times"),
            sqlite_->aggregate({}, {}).profile.sampledTime().count());
}

TEST_F(BothStores, KeepTheSameRequests) {
  std::vector<CheckedSegment> segments;
  for (unsigned i = 1; i <= 60; ++i) {
    segments.push_back(segmentOf("a", i, hostProfile(i, kStart + 1s * i, i % 3 == 0 ? "a" : "b")));
  }
  receive(segments);
  sqlite_->maintain(kStart + 2min);
  clickhouse_->maintain(later_);
  const auto kept = sameRequests({.limit = 1000, .timelines = true});
  EXPECT_GT(kept, 20);
  EXPECT_LT(kept, 60);
}

TEST_F(BothStores, FindRecentRequestsAlikeAndRememberTheirIds) {
  const std::string trace(32, 'a');
  std::vector<CheckedSegment> segments;
  for (unsigned i = 10; i < 40; ++i) {
    auto profile = hostProfile(i, kStart, "a");
    auto& request = profile.records.requests.front();
    request.id = "id" + std::to_string(i);
    request.keeping = static_cast<Keeping>(i / 10 - 1);
    request.traceId = request.keeping != Keeping::kUntilDisplaced && i % 10 == 0 ? trace : "";
    segments.push_back(segmentOf("a", i, profile));
  }
  receive(segments);
  const auto byId = [&](const std::string& id, bool isPrefix = false) {
    return sameRequests({.id = id, .limit = 100, .timelines = true, .idIsPrefix = isPrefix});
  };
  for (int turn = 0; turn < 2; ++turn) {
    for (unsigned i = 10; i < 40; ++i) {
      EXPECT_EQ(byId("id" + std::to_string(i), true), 1);
    }
    // A store may stop once it knows that a prefix is of several ids.
    for (Store* store : {sqlite_.get(), static_cast<Store*>(clickhouse_.get())}) {
      const auto found = store->findRequests({.id = "id3", .limit = 100, .idIsPrefix = true});
      EXPECT_GE(found.profile.records.requests.size(), 2);
    }
    EXPECT_EQ(byId("id31") + byId("id3"), 1);
    EXPECT_EQ(byId(trace), 2);
    EXPECT_LE(sameRequests({.limit = 100}), 20);
    sqlite_->maintain(kStart + 2min);
    clickhouse_->maintain(currentSecond() + 2min);
  }
  sqlite_->maintain(kStart + 20min);
  clickhouse_->maintain(later_ + 3h);
  EXPECT_EQ(byId("id2", true), 10);
  EXPECT_EQ(byId("id3", true), 0);
  EXPECT_EQ(byId(trace), 1);
  EXPECT_TRUE(clickhouse_->whenSeen("id31"));
  EXPECT_FALSE(clickhouse_->whenSeen("id41"));
}

TEST_F(BothStores, TakeAnyBytesAsData) {
  std::string allBytes;
  for (int byte = 0; byte < 256; ++byte) {
    allBytes += static_cast<char>(byte);
  }
  const std::vector<std::string> texts{"'); DROP TABLE commits; --", "App\\Cart\\", "\xff\xc3('",
                                       "a\nb {0} %s \\x41 é", allBytes};
  std::vector<CheckedSegment> segments;
  for (const auto& text : texts) {
    auto profile = madeUpProfile(static_cast<unsigned>(text.size()), kStart, 2);
    auto& [names, records] = profile;
    Context context{text, text, {{text, text}}};
    context.setLabel("host", text);
    auto& sample = records.samples[0];
    sample.context = records.requests[0].context = names.contexts.add(context);
    sample.stack = names.stacks.add({{}, names.functions.add({text, text, text})});
    sample.opcode = names.opcodes.add(text);
    records.requests[0].id = records.requests[0].method = text;
    segments.push_back(segmentOf(text.substr(0, 64), 1, profile));
    for (Store* store : {sqlite_.get(), static_cast<Store*>(clickhouse_.get())}) {
      store->receive({text, kStart, "earlier"}, {});
      store->receive({text, kStart + 1s, text}, {});
    }
  }
  EXPECT_EQ(clickhouse_->hosts(), sqlite_->hosts());
  receive(segments);
  clickhouse_->maintain(later_);
  receive(segments);
  for (const auto& text : texts) {
    const Selector selector{
        .service = text, .route = text, .labels = {{text, text}, {"host", text}}};
    EXPECT_EQ(sameSums(selector, {.stacks = true, .contexts = true}), 1);
    EXPECT_EQ(sameRequests({.id = text, .limit = 2}), 1);
  }
  for (const auto* pattern :
       {"'\\); DROP", R"(App\\Cart\\$)", R"(\x41pp)", "a.b|md5", R"(\Q('),", "(?i)CART",
                              R"(\n.*\s.$)",
        R"(\Q%s \x)", "^$", R"(\x00\x01)", "[[:upper:]]p{2}"}) {
    SCOPED_TRACE(pattern);
    sameSums({.focus = {Pattern(pattern)}}, {});
  }

  const std::vector<Pause> pauses{{allBytes, kStart, kStart + 1h}, {std::nullopt, kStart}};
  clickhouse_->savePauses({pauses[0]});
  clickhouse_->savePauses(pauses);
  EXPECT_EQ(open()->pauses(), pauses);
}

// 10,000 hosts of 64 busy workers for 14 days, in 336 hours of which each is as full as theirs.
TEST_F(BothStores, AddUpALargeFleetsTwoWeeks) {
  constexpr Amount kHourOfTheFleet = 640'000h + 1us;
  Profile profile = madeUpProfile(1, kStart, 1);
  auto& records = profile.records;
  const auto sample = records.samples[0];
  records = {};
  for (int hour = 0; hour < 336; ++hour) {
    const auto time = kStart - 1h * hour;
    records.samples.push_back(
        {time, sample.context, sample.stack, {}, sample.state, kHourOfTheFleet, 1});
    records.losses.push_back({time, sample.context, LossCause::kNoDaemon, kHourOfTheFleet});
    records.requestTotals.push_back(
        {time, sample.context, {.count = 1, .wall = kHourOfTheFleet, .cpu = kHourOfTheFleet}});
  }
  receive({segmentOf("a", 1, profile)});
  const Amount all(336 * kHourOfTheFleet.exact());
  for (int round = 0; round < 2; ++round) {
    for (const Store* store : {sqlite_.get(), static_cast<Store*>(clickhouse_.get())}) {
      for (const bool stacks : {false, true}) {
        const auto found = store->aggregate({}, {.stacks = stacks}).profile;
        EXPECT_EQ(found.sampled(), all);
        EXPECT_EQ(found.lost(), all);
        EXPECT_EQ(found.records.requestTotals.at(0).stats.wall, all);
        EXPECT_EQ(found.records.requestTotals.at(0).stats.cpu, all);
      }
      EXPECT_EQ(store->functionTimes({}).functions.at(0).total, all);
    }
    clickhouse_->maintain(later_);
  }
}

TEST_F(BothStores, ListHostsWithoutMultiplyingThemByRoutes) {
  Profile profile;
  auto& [names, records] = profile;
  const auto stack = names.stacks.add({{}, names.functions.add({"main"})});
  for (int host = 0; host < 20; ++host) {
    for (int route = 0; route < 50; ++route) {
      const auto context = names.contexts.add({"shop",
                                               route == 0 ? "" : fmt::format("/{}", route),
                                               {{"host", fmt::format("web{}", host)}}});
      records.samples.push_back({kStart, context, stack, {}, ThreadState::kCpu, 1s, 1});
    }
  }
  receive({segmentOf("a", 1, profile)});
  for (const Store* store : {sqlite_.get(), static_cast<Store*>(clickhouse_.get())}) {
    const auto found = store->aggregate({}, {.contexts = true, .onlyHosts = true}).profile;
    EXPECT_EQ(found.records.samples.size(), 40U);
    for (const auto& sample : found.records.samples) {
      const auto& context = found.dictionary.contexts[sample.context];
      EXPECT_TRUE(context.host().starts_with("web"));
      EXPECT_EQ(sample.weight, context.route.empty() ? 1s : 49s);
    }
  }
}

TEST_F(BothStores, EndAStatementOnTheServerWhenNobodyWaits) {
  auto& server = shards_.front().server();
  const auto isRunning = [&] {
    return server.select("SELECT 1 FROM system.processes WHERE query LIKE 'SELECT 4711%'").more();
  };
  EXPECT_THROW(server.selectWhile("SELECT 4711 + sum(sleep(0.1)) FROM system.numbers "
                                  "SETTINGS max_block_size = 1",
                                  std::not_fn(isRunning)),
               UnavailableError);
  for (const auto end = std::chrono::steady_clock::now() + 1min; isRunning();) {
    ASSERT_LT(std::chrono::steady_clock::now(), end);
  }
}

TEST_F(BothStores, RefuseAQueryThatIsTooLarge) {
  receiveRound(kStart);
  const auto small = open(kKeepAll, {.bytes = 10'000});
  EXPECT_THROW(small->aggregate({}, {.stacks = true}), QueryLimitError);
  EXPECT_FALSE(small->aggregate({}, {}).profile.records.empty());
  EXPECT_EQ(small->summary().counters.queriesOverLimit, 1);
}

}  // namespace
}  // namespace hotframe::clickhouse
