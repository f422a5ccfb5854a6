// The gate and the headlines, on sides whose every figure is chosen.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"
#include "daemon/query/code/found_tree.h"
#include "daemon/query/diff/diff.h"
#include "daemon/query/diff/sides.h"
#include "daemon/store/profile_source.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

// What one route did on one side, or without requests a script. The times are per request.
struct Workload {
  std::string service = "shop";
  std::string route = "/";
  std::uint64_t requests = 100;
  std::uint64_t errors = 0;
  Duration cpu = 20ms;
  Duration blocked{};
  Duration runnable{};
  int functions = 40;  // that share the time equally
  std::optional<double> speed = 1;
  Duration lost{};
  std::string name = "f";  // how the functions' names begin
  std::chrono::seconds later{};
};

Workload scriptOf(Duration cpu, std::optional<double> speed = 1) {
  return {.route = "", .requests = 0, .cpu = cpu, .speed = speed};
}

Profile profileOfTraffic(const std::vector<Workload>& all) {
  Interner names;
  Tally tally;
  for (const auto& t : all) {
    const Second time(1'800'000'000s + t.later);
    const auto context = names.intern(Context{t.service, t.route});
    const auto times = static_cast<std::int64_t>(std::max<std::uint64_t>(t.requests, 1));
    for (int i = 0; i < t.functions; ++i) {
      const auto stack =
          names.intern(Frame{{}, names.intern(Function{t.name + std::to_string(i), "a.php"}), 1});
      for (std::uint8_t state = 0; const auto each : {t.cpu, t.blocked, t.runnable}) {
        const auto weight = each * times / t.functions;
        tally.add(Sample{time,
                         context,
                         stack,
                         {},
                         ThreadState{state++},
                         weight,
                         static_cast<std::uint64_t>(weight / 1ms)});
      }
    }
    if (const auto wall = t.cpu + t.blocked + t.runnable; t.requests > 0) {
      tally.add(RequestTotal{time,
                             context,
                             {t.requests,
                              t.errors,
                              wall * times,
                              t.cpu * times,
                              wall,
                              0,
                              {{RequestStats::bucketOf(wall), t.requests}}}});
    }
    if (t.speed) {
      tally.add(Speed{time, context, t.cpu * times, scaled(t.cpu * times, *t.speed).time()});
    }
    tally.add(Loss{time, context, LossCause::kBufferFull, t.lost});
  }
  return {names.take(), tally.take()};
}

// As two ranges of a daemon, unless they are `runs`.
DiffAnswer gated(const std::vector<Workload>& base, const std::vector<Workload>& next,
                 const std::vector<Label>& options = {}, bool runs = true) {
  Parameters parameters;
  parameters.add("fail-over", "10%");
  for (const auto& [name, value] : options) {
    parameters.add(name, value);
  }
  const auto sideOf = [&](const std::vector<Workload>& traffic) {
    // Through JSON, as a daemon would send it.
    auto side = fromJson<SideAnswer>(
        toJson(diffSide(ProfileSource(profileOfTraffic(traffic)), parameters)));
    side.totals.selector = runs ? "" : "a=b";
    return side;
  };
  return fromJson<DiffAnswer>(toJson(compareSides(sideOf(base), sideOf(next), parameters)));
}

std::string kindsOf(const DiffAnswer& answer) {
  std::string kinds;
  for (const auto& headline : answer.headlines) {
    kinds += (kinds.empty() ? "" : " ") + headline.kind;
  }
  return kinds;
}

TEST(Gate, FailsASlowdownThatNoRowShows) {
  for (const auto& answer : {gated({{}}, {{.cpu = 24ms}}), gated({{}}, {{.blocked = 4ms}}),
                             gated({{}}, {{.cpu = 24ms}}, {{"per", "total"}}),
                             gated({scriptOf(2s)}, {scriptOf(2400ms)})}) {
    EXPECT_EQ(answer.gate, "failed");
    EXPECT_EQ(kindsOf(answer), "total");
    EXPECT_NEAR(answer.total.value_or(DiffRow{}).share, 0.2, 1e-6);
    EXPECT_TRUE(answer.rows.empty());
  }
  EXPECT_EQ(gated({{}}, {{.cpu = 21ms}}).gate, "passed");
}

TEST(Gate, JudgesTheCodeAndNotTheMachine) {
  EXPECT_TRUE(rc::check([] {
    const double slower = *rc::gen::inRange(80, 130) / 100.0;
    const auto blocked = 1ms * *rc::gen::inRange(0, 30);
    const auto runnable = 1ms * *rc::gen::inRange(0, 5);
    const auto gateAt = [&](double growth) {
      return gated({{.blocked = blocked}}, {{.cpu = scaled(20ms, slower * growth).time(),
                                             .blocked = scaled(blocked, growth).time(),
                                             .runnable = runnable,
                                             .speed = 1 / slower}})
          .gate;
    };
    RC_ASSERT(gateAt(1) == "passed");
    RC_ASSERT(gateAt(1.25) == "failed");
  }));
}

TEST(Gate, DoesNotPassWhatItCannotTell) {
  const auto expectUndecided = [](const DiffAnswer& answer, const char* reason) {
    EXPECT_EQ(answer.gate, "undecided") << reason;
    EXPECT_NE(answer.gateReason.find(reason), std::string::npos) << answer.gateReason;
  };
  expectUndecided(gated({scriptOf(2s, {})}, {scriptOf(2600ms)}), "not measured");
  expectUndecided(gated({scriptOf(2s)}, {scriptOf(8s, 1 / 4.0)}), "differ too much in speed");
  expectUndecided(gated({scriptOf(20ms)}, {scriptOf(26ms)}), "record for longer");
  expectUndecided(gated({scriptOf(2s)}, {scriptOf(4s)}, {}, false), "shares cannot show");
  expectUndecided(gated({{}, scriptOf(1s)}, {{}, scriptOf(2s)}), "outside the compared requests");
  auto lossy = scriptOf(2s);
  lossy.lost = 1s;
  expectUndecided(gated({scriptOf(2s)}, {lossy}), "lost enough time");
}

TEST(Gate, TakesEveryChangeAsRealWithoutDrift) {
  for (const auto speed : {std::optional<double>(), std::optional(1 / 1.3)}) {
    EXPECT_EQ(gated({scriptOf(2s)}, {scriptOf(2600ms, speed)}, {{"max-drift", "0"}}).gate,
              "failed");
  }
}

TEST(Gate, UsesNoSpeedThatCoversLittleOfTheTime) {
  const auto answer = gated({{}}, {{.speed = 2}, {.route = "/old", .speed = {}}});
  EXPECT_EQ(answer.next.speed, std::nullopt);
  EXPECT_EQ(answer.speed, 1);
}

TEST(Gate, HoldsTheMixOfRoutesStill) {
  const auto mix = [](std::uint64_t heavy, Duration cpu) {
    return std::vector<Workload>{{.route = "/light", .cpu = 2ms},
                                 {.route = "/heavy", .requests = heavy, .cpu = cpu}};
  };
  EXPECT_EQ(gated(mix(100, 20ms), mix(50, 26ms)).gate, "failed");
  EXPECT_EQ(gated(mix(100, 20ms), mix(200, 20ms)).gate, "passed");
  EXPECT_EQ(gated({{}}, {{.service = "canary", .route = "/renamed", .cpu = 26ms}}).gate, "failed");
}

TEST(Gate, PassesAFunctionThatGrowsOnlyWithItsRoutesTraffic) {
  const auto mix = [](std::uint64_t heavy, Duration cpu) {
    return std::vector<Workload>{
        {.route = "/light", .cpu = 2ms},
        {.route = "/heavy", .requests = heavy, .cpu = cpu, .functions = 1, .name = "heavy"}};
  };
  const auto busier = gated(mix(50, 20ms), mix(200, 20ms));
  EXPECT_EQ(busier.rows.at(0).verdict, "slower");
  EXPECT_EQ(busier.gate, "passed");
  EXPECT_EQ(gated(mix(50, 20ms), mix(200, 26ms)).gate, "failed");
}

TEST(Gate, PassesARenamedFunctionButNotOneThatHidesBehindAnothersGain) {
  const Workload before{.functions = 1};
  EXPECT_EQ(gated({before}, {{.functions = 1, .name = "g"}}).gate, "passed");
  EXPECT_EQ(gated({before}, {{.cpu = 26ms, .functions = 1, .name = "g"}}).gate, "failed");
  const Workload added{.requests = 0, .cpu = 1s, .functions = 1, .name = "g"};
  EXPECT_EQ(gated({scriptOf(2s)}, {scriptOf(1s), added}).gate, "failed");
}

TEST(Gate, TrustsADifferenceInSpeedLessWhenTheSidesAreMinutesApart) {
  const auto gateAt = [](Duration cpu, double speed, std::chrono::seconds later) {
    return gated({{}}, {{.cpu = cpu, .speed = speed, .later = later}}).gate;
  };
  EXPECT_EQ(gateAt(27ms, 1 / 1.3, 10s), "passed");
  EXPECT_EQ(gateAt(31ms, 1 / 1.3, 10s), "failed");
  EXPECT_EQ(gateAt(27ms, 1 / 1.3, 5min), "undecided");
  EXPECT_EQ(gateAt(31ms, 1 / 1.3, 5min), "undecided");
  EXPECT_EQ(gateAt(40ms, 1 / 1.3, 5min), "failed");
  EXPECT_EQ(gateAt(20ms, 1, 24h), "passed");
  EXPECT_EQ(gateAt(24ms, 1, 24h), "failed");
}

TEST(Failures, ComeFirstAndAreNotFaster) {
  const Workload other{.route = "/other"};
  const auto answer =
      gated({{}, other}, {{.errors = 100, .cpu = 5ms}, {.route = "/other", .cpu = 30ms}},
            {{"by", "route"}});
  EXPECT_EQ(answer.gate, "failed");
  EXPECT_EQ(answer.headlines.at(0).text,
            "More requests fail on /: 100 of 100, against 0 of 100 in the base.");
  EXPECT_EQ(kindsOf(answer), "failures");
  EXPECT_EQ(answer.rows.at(0).verdict, "failing");
  EXPECT_EQ(answer.rows.at(1).verdict, "slower");
  // They may end so early that no tick falls into them.
  EXPECT_EQ(gated({{}}, {{.errors = 100, .cpu = 1us, .functions = 0}}).gate, "failed");
}

TEST(Failures, RiseOnlyBeyondChance) {
  const auto rises = [](const std::vector<Workload>& base, const std::vector<Workload>& next) {
    return gated(base, next, {}, false).failures.size();
  };
  EXPECT_EQ(rises({{.errors = 2}}, {{.errors = 5}}), 0);
  EXPECT_EQ(rises({{.errors = 20}}, {{.requests = 300, .errors = 60}}), 0);
  EXPECT_EQ(rises({{.errors = 30}}, {{.errors = 3}}), 0);
  EXPECT_EQ(rises({{.errors = 2}}, {{.errors = 20}}), 1);
  EXPECT_EQ(rises({{.requests = 2}}, {{.requests = 2, .errors = 2}}), 1);
  EXPECT_EQ(rises({{}}, {{}, {.route = "/new", .errors = 30}}), 1);
  EXPECT_EQ(rises({{}}, {{.errors = 1}}), 0);
  EXPECT_EQ(gated({{}}, {{.errors = 1}}).gate, "failed");

  std::array<std::vector<Workload>, 2> thin;
  for (int i = 0; i < 30; ++i) {
    thin[0].push_back({.route = "/" + std::to_string(i)});
    thin[1].push_back({.route = "/" + std::to_string(i), .errors = 1});
  }
  EXPECT_EQ(gated(thin[0], thin[1], {}, false).failures.at(0).newErrors, 30);
}

TEST(Services, AnIdleWorkerIsNotSlowerWhenTrafficHalves) {
  for (const auto* service : {"queue", "shop"}) {
    const Workload worker{.service = service,
                          .route = "",
                          .requests = 0,
                          .cpu = 10ms,
                          .blocked = 60s,
                          .functions = 1};
    const auto answer = gated({{.requests = 200}, worker}, {{}, worker}, {}, false);
    EXPECT_EQ(answer.gate, "passed");
    EXPECT_TRUE(answer.rows.empty());
    EXPECT_NEAR(answer.next.comparedSeconds, 0.02, 1e-9);
    EXPECT_NEAR(answer.next.leftOutSeconds, 60.01, 1e-6);
    EXPECT_EQ(gated({{}, worker}, {{.cpu = 24ms}, worker}, {}, false).gate, "failed");
  }
}

TEST(Services, EachHasItsOwnRequests) {
  const auto both = [](std::uint64_t visits, Duration job) {
    return std::vector<Workload>{{.requests = visits, .functions = 1},
                                 {.service = "queue", .route = "Job", .cpu = job, .functions = 1},
                                 scriptOf(1s)};
  };
  EXPECT_TRUE(gated(both(400, 50ms), both(200, 50ms)).rows.empty());
  const auto answer = gated(both(400, 50ms), both(200, 100ms));
  ASSERT_EQ(answer.rows.size(), 1);
  EXPECT_EQ(answer.rows[0].service, "queue");
  EXPECT_NEAR(answer.rows[0].changeSeconds, 0.05, 1e-9);
  // The flame graph has a request of 20 ms to a job of 100 ms, for 200 requests.
  const ProfileSource source(profileOfTraffic(both(200, 100ms)));
  const auto tree = findTree(source, {}, {.factorOf = comparedFactors(source, {}, answer.next)});
  EXPECT_EQ(tree.crown.tree.nodes[0].total, 200 * 120ms);
}

TEST(Headlines, SayHowTheHostsDiffer) {
  const auto slower = gated({{}}, {{.cpu = 26ms, .speed = 1 / 1.3}}, {}, false);
  EXPECT_EQ(slower.headlines.at(0).text,
            "The new side's machine is slower: a fixed piece of work took 30% more time there.");
  EXPECT_NEAR(slower.speed, 1.3, 1e-6);
  EXPECT_EQ(kindsOf(gated({scriptOf(2s)}, {scriptOf(2s, 2)}, {}, false)), "speed");
  EXPECT_EQ(gated({{}}, {{.runnable = 20ms}}, {}, false).headlines.at(0).text,
            "The new side waits more for a core: 50% of its time, against 0% in the base.");
  EXPECT_EQ(kindsOf(gated({{}}, {{}}, {}, false)), "");
}

}  // namespace
}  // namespace hotframe
