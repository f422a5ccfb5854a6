#include "tests/unit/store/store_fixture.h"

namespace hotframe {
namespace {

constexpr std::uint64_t kSmallStore = 2'000'000;

enum class Flood { kFunctions, kStacks, kOpcodes, kContexts, kRequests };

// About 100 kB that do not compress, under the same service as everybody else's.
Profile floodOf(Flood kind, unsigned seed, Second time) {
  auto profile = profileOfUser("666", seed, time, kind == Flood::kStacks ? 8000 : 400);
  std::mt19937_64 random(seed);
  const auto noise = [&] {
    std::string text(200, ' ');
    std::generate(text.begin(), text.end(), [&] { return static_cast<char>(random()); });
    return text;
  };
  auto& [names, records] = profile;
  for (auto& sample : records.samples) {
    const auto line = static_cast<std::uint32_t>(random());
    const auto function =
        kind == Flood::kFunctions ? names.functions.add({noise()}) : FunctionId{1};
    sample.stack = names.stacks.add({sample.stack, function, line});
    sample.opcode = kind == Flood::kOpcodes ? names.opcodes.add(noise()) : sample.opcode;
    if (kind == Flood::kContexts) {
      sample.context = names.contexts.add({"shop", noise(), {{"host", "web1"}, {"uid", "666"}}});
    } else if (kind == Flood::kRequests) {
      const Context route{"shop", std::to_string(line % 500), {{"host", "web1"}, {"uid", "666"}}};
      records.requests.push_back(
          {.id = noise(), .context = names.contexts.add(route), .start = time});
    }
  }
  return profile;
}

Selector userSelector(const std::string& user) { return {.labels = {{"uid", user}}}; }

class Floods : public SqliteStore, public testing::WithParamInterface<Flood> {};

TEST_P(Floods, AFloodForHoursLeavesTheOthersWholeAndIsCountedAsLost) {
  auto store = open({.bytes = kSmallStore});
  const agent::ScratchFolder roomy;
  const auto undisturbed = openSqliteStore(roomy.path(), {});
  Duration flooded{};
  std::uint64_t floodedRequests = 0;
  for (unsigned i = 0; i < 45; ++i) {
    const auto now = kMadeUpTime + 6min * i;
    // A name that first comes after the flood's, and so has a number among theirs.
    auto ours = profileOfUser("33", i, now, 40);
    auto& stack = ours.records.samples.back().stack;
    stack = ours.dictionary.stacks.add({stack, ours.dictionary.functions.add({std::to_string(i)})});
    const auto flood = floodOf(GetParam(), i, now);
    store->append(flood, {});
    flooded += flood.sampledTime() + flood.lostTime();
    floodedRequests += 2;
    for (auto* each : {store.get(), undisturbed.get()}) {
      each->append(ours, {});
      each->maintain(now);
    }
    ASSERT_LE(store->summary().bytes, kSmallStore);
    if (i == 35) {
      store.reset();
      store = open({.bytes = kSmallStore});
    }
  }

  const Grouping all{true, true, 1min};
  const auto ours = store->aggregate(userSelector("33"), all);
  EXPECT_FALSE(ours.partial);
  EXPECT_EQ(linesOf(ours.profile), linesOf(undisturbed->aggregate({}, all).profile));
  const RequestSearch search{userSelector("33"), {}, {}, 1000, true};
  EXPECT_EQ(store->findRequests(search).profile, undisturbed->findRequests(search).profile);

  const auto theirs = store->aggregate(userSelector("666"), {}).profile;
  EXPECT_EQ(theirs.sampledTime() + theirs.lostTime(), flooded);
  std::uint64_t requests = 0;
  for (const auto& total : theirs.records.requestTotals) {
    requests += total.stats.count;
  }
  for (const auto& loss : theirs.records.losses) {
    requests += loss.requests;
  }
  EXPECT_EQ(requests, floodedRequests);
  const auto everybody = store->aggregate({}, {.stacks = true}).profile;
  EXPECT_EQ(linesOf(store->functionTimes({})),
            linesOf(store->functionTimes({.ignore = {Pattern("^nothing$")}})));
  Duration lost{};
  for (const auto& loss : store->summary().losses) {
    lost += loss.weight.time();
  }
  EXPECT_EQ(lost, everybody.lostTime());
  EXPECT_EQ(store->summary().losses.back().cause, LossCause::kEvicted);
}

INSTANTIATE_TEST_SUITE_P(Eviction, Floods,
                         testing::Values(Flood::kFunctions, Flood::kStacks, Flood::kOpcodes,
                                         Flood::kContexts, Flood::kRequests));

// It claims everybody's uid, and that this is over its quota.
Profile fromHost(const std::string& host, Profile profile) {
  auto& contexts = profile.dictionary.contexts;
  const auto before = std::exchange(contexts, {});
  for (std::uint32_t i = 1; i < before.size(); ++i) {
    auto context = before[ContextId{i}];
    context.labels = {{"host", host}, {"uid", "33"}};
    contexts.add(context);
  }
  profile.records.losses.front().cause = LossCause::kOverQuota;
  return profile;
}

Duration causedBy(LossCause cause, const Profile& profile) {
  Duration lost{};
  for (const auto& loss : profile.records.losses) {
    lost += loss.cause == cause ? loss.weight.time() : 0s;
  }
  return lost;
}

TEST_P(Floods, OneHostsFloodLeavesTheOthersWholeEvenOneThatCatchesUp) {
  const auto store = openSqliteStore(folder_.path(), {.bytes = kSmallStore}, {}, "central");
  std::map<std::string, Duration> sent;
  const auto send = [&](const std::string& host, const Profile& profile) {
    store->append(fromHost(host, profile), {});
    sent[host] += profile.sampledTime() + profile.lostTime();
  };
  constexpr unsigned kRounds = 30;
  const auto timeOf = [](unsigned round) { return kMadeUpTime + 8min * round; };
  for (unsigned i = 0; i < kRounds; ++i) {
    send("web1", madeUpProfile(i, timeOf(i)));
    send("flooder", floodOf(GetParam(), i, timeOf(i)));
    store->maintain(timeOf(i));
  }
  for (unsigned i = 0; i < kRounds; ++i) {
    send("late", madeUpProfile(i, timeOf(i)));
  }
  store->maintain(timeOf(kRounds));
  EXPECT_LE(store->summary().bytes, kSmallStore);
  for (const auto& [host, time] : sent) {
    const auto kept = store->aggregate({.labels = {{"host", host}}}, {.stacks = true}).profile;
    EXPECT_EQ(kept.sampledTime() + kept.lostTime(), time) << host;
    EXPECT_EQ(causedBy(LossCause::kEvicted, kept) > 0s, host == "flooder") << host;
  }
}

TEST_F(SqliteStore, EqualHostsInAFullStoreLoseOnlyTheirOldestData) {
  for (const unsigned hosts : {1, 3}) {
    const agent::ScratchFolder folder;
    const auto store = openSqliteStore(folder.path(), {.bytes = kSmallStore}, {}, "central");
    for (unsigned i = 0; i < 36; ++i) {
      const auto now = kMadeUpTime + 6min * i;
      store->append(fromHost(std::to_string(i % hosts), floodOf(Flood::kFunctions, i, now)), {});
      store->maintain(now);
    }
    EXPECT_GT(store->period().first, kMadeUpTime);
    EXPECT_EQ(causedBy(LossCause::kEvicted, store->aggregate({}, {}).profile), 0s) << hosts;
  }
}

TEST_F(SqliteStore, AUserOverItsQuotaGoesFirstHoweverLittleItHas) {
  const auto store = open();
  Duration ours{};
  for (unsigned i = 0; i < 3; ++i) {
    const auto profile = profileOfUser("33", i, kMadeUpTime + 1h * i, 20'000);
    store->append(profile, {});
    ours += profile.sampledTime();
  }
  auto flood = floodOf(Flood::kFunctions, 1, kMadeUpTime + 2h);
  flood.records.losses.front().cause = LossCause::kOverQuota;
  store->append(flood, {});
  store->maintain(kMadeUpTime + 4h);
  store->setRetention({.bytes = store->summary().bytes - 30'000});
  store->maintain(kMadeUpTime + 4h);
  EXPECT_EQ(store->aggregate({}, {}).profile.sampledTime(), ours);
}

}  // namespace
}  // namespace hotframe
