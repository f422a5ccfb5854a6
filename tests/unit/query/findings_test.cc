// Each kind of finding just over all of its thresholds, and just under each of them.
#include <gtest/gtest.h>

#include "daemon/query/diff/diff.h"
#include "daemon/query/findings/commands.h"
#include "tests/unit/query/made_up_site.h"

namespace hotframe {
namespace {

const std::string kOwnLine = "index.php@index.php;Cart::total@app/Cart.php:7";
const std::string kPluginLine = "index.php@index.php;rank@wp-content/plugins/seo/seo.php:4";
const std::string kDeclined = "pay@app/Pay.php:3;[error] Declined@exception";

Finding onlyFinding(const MadeUpSite& site) {
  const auto rows = site.report().rows;
  EXPECT_EQ(rows.size(), 1) << site.kinds();
  return rows.empty() ? Finding{} : rows[0];
}

TEST(Findings, AFailingRouteNeedsAShareAndACountOrHalfOfFew) {
  const auto failing = [](std::uint64_t failed, std::uint64_t requests) {
    MadeUpSite site;
    site.serve(requests, 5, failed);
    return site;
  };
  EXPECT_EQ(failing(5, 249).kinds(), "failing_route");
  EXPECT_EQ(failing(5, 251).kinds(), "");
  EXPECT_EQ(failing(4, 9).kinds(), "");
  EXPECT_EQ(onlyFinding(failing(4, 8)).command,
            "hotframe errors --service shop --route 'GET /cart'");

  auto thrown = failing(10, 40);
  thrown.keepFailure(Outcome::kError, kDeclined);
  const auto finding = onlyFinding(thrown);
  EXPECT_EQ(
      finding.text,
      "GET /cart failed in 10 of 40 requests, for example with the exception Declined from pay.");
  EXPECT_EQ(finding.command, "hotframe request " + finding.evidence.request);

  auto killed = failing(1, 1);
  killed.keepFailure(Outcome::kKilled, kOwnLine + ";sleep");
  EXPECT_EQ(
      onlyFinding(killed).text,
      "GET /cart failed in 1 of 1 request, because its process was killed while in Cart::total.");
}

TEST(Findings, OneRequestAtALimitIsAFindingAndCountsOnce) {
  for (const auto outcome : {Outcome::kOutOfMemory, Outcome::kTimeout}) {
    const std::string kind(nameOf(outcome));
    for (const std::uint64_t requests : {1, 100'000}) {
      MadeUpSite site;
      site.serve(requests, 5, 1);
      // Without the fatal error it is a failure like any other.
      EXPECT_EQ(site.kinds(), requests == 1 ? "failing_route" : "");
      const auto stack = "rows@app/Export.php:6;[error] E_ERROR@" + kind;
      site.raise(stack, 1);
      site.keepFailure(outcome, stack);
      const auto finding = onlyFinding(site);
      EXPECT_EQ(finding.kind, kind);
      EXPECT_EQ(finding.evidence.place, (CodePlace{"rows", "app/Export.php", 6}));
    }
  }
}

TEST(Findings, AnErrorIsNewOnlyIfEarlierRequestsWouldHaveHadIt) {
  const auto raising = [](std::uint64_t earlier, std::uint64_t first, std::uint64_t later) {
    MadeUpSite site;
    site.serve(earlier, 5);
    site.release = "2";
    for (const auto count : {first, later}) {
      site.second += 10;
      site.serve(10, 5);
      if (count > 0) {
        site.raise(kDeclined, count);
      }
    }
    return site;
  };
  EXPECT_EQ(onlyFinding(raising(40, 5, 5)).text,
            "The exception Declined from pay is new since release 2, and has occurred 10 times, on "
            "GET /cart.");
  EXPECT_EQ(raising(39, 5, 5).kinds(), "");
  EXPECT_EQ(raising(1000, 5, 4).kinds(), "");
  EXPECT_EQ(raising(1000, 0, 500).kinds(), "");
  EXPECT_EQ(raising(0, 500, 500).kinds(), "");
  // The time before the range tells that it is new, and later that it no longer is.
  EXPECT_EQ(raising(40, 5, 5).kinds({{"since", MadeUpSite::timeAt(10)}}), "new_error");
  EXPECT_EQ(raising(1000, 50, 50).kinds({{"since", MadeUpSite::timeAt(11)}}), "");

  auto moved = raising(1000, 5, 5);
  moved.second = 0;
  moved.raise("pay@app/Pay.php:99;[error] Declined@exception", 1);
  EXPECT_EQ(moved.kinds(), "");
}

// Ten requests a second. From the middle on, Cart::total computes for longer.
MadeUpSite slowingSite(double baseMs, double moreMs, int requests, const char* release) {
  MadeUpSite site;
  for (const double extra : {0.0, moreMs}) {
    for (int left = requests; left > 0; left -= 10, ++site.second) {
      const int count = std::min(left, 10);
      site.end(count, baseMs + extra, baseMs + extra);
      site.sample(MadeUpSite::kInFramework, count * (baseMs - 1));
      site.sample(kOwnLine, count * (1 + extra));
    }
    site.release = release;
  }
  return site;
}

TEST(Findings, ASlowerRouteNeedsARiseATimeAndRequestsOnBothSides) {
  for (const char* release : {"1", "2"}) {
    EXPECT_EQ(slowingSite(100, 26, 200, release).kinds(), "slower_route");
    EXPECT_EQ(slowingSite(100, 24, 200, release).kinds(), "");
    EXPECT_EQ(slowingSite(10, 5.1, 200, release).kinds(), "slower_route");
    EXPECT_EQ(slowingSite(10, 4.9, 200, release).kinds(), "");
    EXPECT_EQ(slowingSite(100, 50, 20, release).kinds(), "slower_route");
    EXPECT_EQ(slowingSite(100, 50, 19, release).kinds(), "");
  }
  const auto deployed = onlyFinding(slowingSite(100, 50, 200, "2,b"));
  EXPECT_EQ(deployed.text,
            "GET /cart has become 50% slower with release 2,b, from 100ms to 150ms a request, most "
            "of all in Cart::total.");
  EXPECT_EQ(deployed.evidence.next,
            MadeUpSite::timeAt(21) + ".." + MadeUpSite::timeAt(40) + R"(,release=2\,b)");
  EXPECT_EQ(onlyFinding(slowingSite(100, 50, 200, "1")).evidence.began,
            std::stod(MadeUpSite::timeAt(20)));
}

TEST(Findings, AFunctionThatIsSurelySlowerMakesUpForARouteThatIsNot) {
  const auto withOutliers = [](double moreMs) {
    auto site = slowingSite(20, moreMs, 50, "2");
    for (const int second : {2, 7}) {
      site.second = second;
      site.release = second < 5 ? "1" : "2";
      site.serve(1, 200);
    }
    return site;
  };
  const auto site = withOutliers(12);
  EXPECT_EQ(diff(site.source(), {{"base", "release=1"}, {"new", "release=2"}, {"by", "route"}})
                .changeCount,
            0);
  EXPECT_EQ(onlyFinding(site).evidence.place, (CodePlace{"Cart::total", "app/Cart.php"}));
  EXPECT_EQ(withOutliers(0).kinds(), "");
}

TEST(Findings, ASlowdownIsNotAReleasesIfItBeganLaterAndIsNoneOnceItIsOver) {
  MadeUpSite site;
  for (; site.second < 60; ++site.second) {
    site.release = site.second < 20 ? "1" : "2";
    site.serve(10, site.second < 40 ? 100 : 300);
  }
  EXPECT_EQ(
      onlyFinding(site).text,
      "GET /cart has become 200% slower, from 100ms to 300ms a request, most of all in index.php.");
  for (; site.second < 80; ++site.second) {
    site.serve(10, 100);
  }
  EXPECT_EQ(site.kinds(), "");
}

TEST(Findings, WaitingForACoreIsTheHostsFaultAndNotTheRoutes) {
  MadeUpSite site;
  for (; site.second < 40; ++site.second) {
    const double waiting = site.second < 20 ? 0 : 200;
    site.end(10, 100 + waiting, 100);
    site.sample(MadeUpSite::kInFramework, 1000);
    site.sample(MadeUpSite::kInFramework, 10 * waiting, ThreadState::kRunnable);
  }
  EXPECT_EQ(
      onlyFinding(site).text,
      "The host web1 is short of cores: its processes spend 50% of their time waiting for one.");
}

TEST(Findings, AHostIsShortOfCoresByItsOwnTimeAndShares) {
  const auto waiting = [](double runnable, double cpu, double blocked) {
    MadeUpSite site;
    site.sample(kOwnLine, runnable, ThreadState::kRunnable);
    site.sample(kOwnLine, cpu);
    site.sample(kOwnLine, blocked, ThreadState::kBlocked);
    site.host = "web2";
    site.sample(kOwnLine, 1e6);
    return site;
  };
  EXPECT_EQ(onlyFinding(waiting(5100, 15'000, 30'000)).evidence.host, "web1");
  EXPECT_EQ(waiting(4900, 1, 1).kinds(), "");
  EXPECT_EQ(waiting(5100, 15'600, 1).kinds(), "");
  EXPECT_EQ(waiting(5100, 15'000, 32'000).kinds(), "");
}

TEST(Findings, AWorkerGrowsIfOneProcessKeepsWhatItsJobsTake) {
  struct Jobs {
    std::uint64_t count = 5;
    double bytes = 8.1e6;
    double freedByOthers = 4e6;
    std::vector<double> peaks{10e6, 12e6, 11e6, 13e6, 14.1e6};
    int grown = 3;
    int processes = 1;
  };
  const auto growing = [](const Jobs& jobs) {
    MadeUpSite site;
    site.method = "";
    site.route = "Other";
    site.serve(1, 1);
    site.grow(-jobs.freedByOthers);
    site.route = "Sync";
    site.serve(jobs.count, 1);
    site.grow(jobs.bytes);
    for (const double peak : jobs.peaks) {
      site.keepJob(site.second % jobs.processes, peak, site.second < jobs.grown ? 1e6 : 0);
      ++site.second;
    }
    return site;
  };
  EXPECT_EQ(onlyFinding(growing({})).text,
            "Sync makes its worker grow by 1.62MB with each job, and by 8.10MB in 5 of them.");
  EXPECT_EQ(growing({.count = 4}).kinds(), "");
  EXPECT_EQ(growing({.bytes = 7.9e6, .freedByOthers = 1}).kinds(), "");
  EXPECT_EQ(growing({.freedByOthers = 4.1e6}).kinds(), "");
  EXPECT_EQ(growing({.peaks = {10e6, 11e6, 12e6, 13e6, 13.9e6}}).kinds(), "");
  EXPECT_EQ(growing({.peaks = {11e6, 10e6, 13e6, 12e6, 20e6}}).kinds(), "");
  EXPECT_EQ(growing({.peaks = {10e6, 20e6, 30e6, 40e6}}).kinds(), "");
  EXPECT_EQ(growing({.grown = 2}).kinds(), "");
  EXPECT_EQ(growing({.processes = 5}).kinds(), "");
}

TEST(Findings, AScriptGrowsIfEachOfItsProcessesGainsInEveryQuarter) {
  const auto holding = [](std::array<double, 4> megabytes, int seconds,
                          bool areMoreStarted = false) {
    MadeUpSite site;
    site.route = site.method = "";
    for (; site.second < seconds; ++site.second) {
      const int quarter = 4 * site.second / seconds;
      const int processes = areMoreStarted ? 1 + quarter : 1;
      site.sample(kOwnLine, 1000 * processes, ThreadState::kBlocked);
      site.add({"retained", Measure::Of::kBytes, true}, kOwnLine,
               Amount(std::llround(1e6 * processes * megabytes.at(quarter))), 1);
    }
    return site;
  };
  EXPECT_EQ(onlyFinding(holding({10, 30, 45, 61}, 300)).text,
            "A process of shop has grown steadily, from 10.0MB to 61.0MB within 5m, most of it "
            "from Cart::total.");
  EXPECT_EQ(holding({10, 30, 45, 59}, 300).kinds(), "");
  EXPECT_EQ(holding({10, 30, 45, 90}, 295).kinds(), "");
  EXPECT_EQ(holding({10, 101, 110, 111}, 300).kinds(), "");
  EXPECT_EQ(holding({90, 90, 90, 90}, 300, true).kinds(), "");
}

TEST(Findings, ARepeatedCallNeedsTimesATimeAShareAndOwnCode) {
  struct Loop {
    int times = 20;
    std::uint64_t requests = 3;
    double ms = 5.1;
    double routeMs = 50;
    std::string frames = "list@app/Cart.php:10;item@app/Cart.php:5";
  };
  const auto repeat = [](MadeUpSite& site, const Loop& loop) {
    site.serve(100, loop.routeMs);
    site.add(repeatedCallsMeasure(),
             loop.frames + ";[sql] SELECT ?@db:" + std::to_string(loop.times),
             MadeUpSite::ms(loop.ms * static_cast<double>(loop.requests)), loop.requests);
  };
  const auto repeating = [&](const Loop& loop) {
    MadeUpSite site;
    repeat(site, loop);
    return site;
  };
  auto site = repeating({});
  EXPECT_EQ(onlyFinding(site).text,
            "list runs the same query 20 times in one request to GET /cart, which takes 5.10ms.");
  site.route = "/list";
  repeat(site, {.ms = 9});
  EXPECT_EQ(onlyFinding(site).text,
            "list runs the same query 20 times in one request to GET /list, which takes 9.00ms "
            "(the same on 1 other route).");
  EXPECT_EQ(repeating({.times = 19}).kinds(), "");
  EXPECT_EQ(repeating({.requests = 2}).kinds(), "");
  EXPECT_EQ(repeating({.ms = 4.9, .routeMs = 10}).kinds(), "");
  EXPECT_EQ(repeating({.routeMs = 52}).kinds(), "");
  EXPECT_EQ(repeating({.frames = "get_option@wp-includes/option.php:9"}).kinds(), "");
}

TEST(Findings, ASlowQueryOrHostNeedsCallsATimeAndAShare) {
  const auto calling = [](CallKind kind, const std::string& marker, std::uint64_t calls,
                          double eachMs, double share) {
    MadeUpSite site;
    const double total = static_cast<double>(calls) * eachMs;
    if (share > 0) {
      site.serve(10, total / share / 10);
    } else {
      site.sample(kOwnLine, total);
    }
    site.add(callTimeMeasure(kind), "rank@wp-content/plugins/seo/seo.php:4;send;" + marker,
             MadeUpSite::ms(total), calls);
    return site;
  };
  for (const auto& [kind, marker, least, found] :
       {std::tuple(CallKind::kSql, "[sql] SELECT ?@db", 30, "slow_query"),
        {CallKind::kSql, "[sql] [connect]@db", 100, "slow_host"},
        {CallKind::kHttp, "[http] GET /@api", 100, "slow_host"},
        {CallKind::kCache, "[cache] GET@redis", 100, "slow_host"}}) {
    SCOPED_TRACE(marker);
    EXPECT_EQ(calling(kind, marker, 3, least + 1, 0.21).kinds(), found);
    EXPECT_EQ(calling(kind, marker, 2, 1000, 0.9).kinds(), "");
    EXPECT_EQ(calling(kind, marker, 3, least - 1, 0.9).kinds(), "");
    EXPECT_EQ(calling(kind, marker, 3, 1000, 0.19).kinds(), "");
    // Outside requests, as a worker waits for its next job.
    EXPECT_EQ(calling(kind, marker, 3, 1000, 0).kinds(), least == 30 ? found : "");
  }
  EXPECT_EQ(calling(CallKind::kCache, "[cache] BLPOP@redis", 9, 1000, 0.9).kinds(), "");
  EXPECT_EQ(onlyFinding(calling(CallKind::kHttp, "[http] GET /@api", 3, 200, 0.5)).text,
            "The plugin seo waits 200ms for each answer from api, which is 50% of the time of GET "
            "/cart.");
}

MadeUpSite spendingSite(const std::string& stack, double eachMs, double share, std::uint64_t ticks,
                        std::uint64_t requests = 3) {
  MadeUpSite site;
  const bool sleeps = stack.ends_with("sleep");
  const double whole = eachMs / share;
  site.end(requests, whole, sleeps ? whole - eachMs : whole);
  site.sample(stack, static_cast<double>(requests) * eachMs,
              sleeps ? ThreadState::kBlocked : ThreadState::kCpu, ticks);
  site.sample(MadeUpSite::kInFramework, static_cast<double>(requests) * (whole - eachMs));
  return site;
}

TEST(Findings, CostlyCodeNeedsATimeAShareSamplesAndRequests) {
  for (const auto& [stack, ms, share, ticks, found] :
       {std::tuple(kPluginLine + ";get_post@wp-includes/post.php:1", 10, 0.3, 20, "costly_package"),
        {kOwnLine + ";md5", 10, 0.5, 10, "hot_code"},
        {kOwnLine + ";usleep", 40, 0.5, 10, "sleep"}}) {
    SCOPED_TRACE(found);
    EXPECT_EQ(spendingSite(stack, ms + 0.2, share + 0.01, ticks).kinds(), found);
    EXPECT_EQ(spendingSite(stack, ms - 0.2, share + 0.01, 500).kinds(), "");
    EXPECT_EQ(spendingSite(stack, 500, share - 0.01, 500).kinds(), "");
    EXPECT_EQ(spendingSite(stack, 500, 0.9, ticks - 1).kinds(), "");
    EXPECT_EQ(spendingSite(stack, 500, 0.9, 500, 2).kinds(), "");
  }
  const auto hot = onlyFinding(spendingSite(kOwnLine + ";md5", 30, 0.75, 50));
  EXPECT_EQ(hot.text,
            "Cart::total computes for 30.0ms in each request to GET /cart, which is 75% of its "
            "time, mostly in md5.");
  EXPECT_EQ(hot.evidence.place, (CodePlace{"Cart::total", "app/Cart.php", 7}));
  EXPECT_EQ(hot.command,
            "hotframe lines Cart::total --file app/Cart.php --service shop --route 'GET /cart'");
  // A plugin's hot function is one finding, and not two.
  EXPECT_EQ(onlyFinding(spendingSite(kPluginLine, 30, 0.75, 50)).evidence.package, "seo");
}

TEST(Findings, OrdinaryWorkIsNotCostlyCode) {
  for (const auto& stack : {kOwnLine + ";password_verify", kOwnLine + ";[compile]",
                            kOwnLine + ";render@vendor/twig/twig/Twig.php:1",
                            kPluginLine + ";mysqli_query;[sql] SELECT ?@db",
                            std::string("index.php@index.php;page@wp-content/themes/dark/"
                                        "page.php:3;the_content@wp-includes/post.php:1")}) {
    EXPECT_EQ(spendingSite(stack, 500, 0.9, 500).kinds(), "") << stack;
  }
}

TEST(Findings, FailuresComeFirstAndTheSelectorChooses) {
  auto site = spendingSite(kOwnLine, 9000, 0.9, 500);
  site.service = "blog";
  site.serve(1, 1, 1);
  EXPECT_EQ(site.kinds(), "failing_route hot_code");
  EXPECT_EQ(site.kinds({{"service", "shop"}}), "hot_code");
  EXPECT_EQ(site.report({{"limit", "1"}}).rowCount, 2);
  EXPECT_EQ(
      site.report().lookedAt,
      "Looked at 4 requests on 2 routes of 2 services, with 3,501 samples, 0 calls and 0 errors.");
  EXPECT_TRUE(site.report({{"label", "host=web1"}})
                  .rows.at(1)
                  .command.ends_with(" --label host=web1 --service shop --route 'GET /cart'"));
  const auto focused = site.report({{"focus", "nothing"}});
  EXPECT_EQ(focused.rowCount, 2);
  EXPECT_NE(focused.note.find("does not apply"), std::string::npos);
  EXPECT_TRUE(site.report({{"service", "none"}}).note.starts_with("no samples have the service"));
}

TEST(Findings, ACommandKeepsAShellFromReadingNames) {
  EXPECT_EQ(shellWord("a/b.php"), "a/b.php");
  EXPECT_EQ(shellWord("/$(x) it's"), R"('/$(x) it'\''s')");
  EXPECT_EQ(shellWord("~root"), "'~root'");
  EXPECT_EQ(shellWord("a\n'\\\xff"), R"($'a\x0a\x27\x5c\xff')");
  EXPECT_EQ(shellOptions({{"route", "--help"}, {"own", ""}}), " --route=--help --own");
}

}  // namespace
}  // namespace hotframe
