// Releases and deploys, the series of requests, and the totals by host.
#include <gtest/gtest.h>

#include "daemon/query/views/views.h"
#include "tests/unit/query/made_up_site.h"

namespace hotframe {
namespace {

// Each word lists the releases that serve 20 requests in that second, or one if a "?" follows. It
// returns the deploys, and then the releases in their order.
std::string deploysOf(const std::string& seconds, const Parameters& parameters = {}) {
  MadeUpSite site;
  for (const auto& running : splitAt(' ', seconds)) {
    for (const auto& release : splitAt('+', running)) {
      site.release = splitAt('?', release)[0];
      site.serve(release.ends_with('?') ? 1 : 20, 1);
    }
    ++site.second;
  }
  const auto answer = releases(site.source(), parameters);
  std::string text;
  for (const auto& deploy : answer.deploys) {
    text += deploy.previous + ">" + deploy.release + "@" +
            std::to_string(std::llround(deploy.time - std::stod(MadeUpSite::timeAt(0)))) + " ";
  }
  text += "=";
  for (const auto& row : answer.releases) {
    text += " " + row.release;
  }
  return text;
}

TEST(Releases, ComeInTheOrderInWhichTheyTookOver) {
  EXPECT_EQ(deploysOf("9 9 9"), "= 9");
  EXPECT_EQ(deploysOf("f3 f3 a7 a7 c1"), "f3>a7@2 a7>c1@4 = f3 a7 c1");
  EXPECT_EQ(deploysOf("blue blue blue+green green green"), "blue>green@2 = blue green");
  EXPECT_EQ(deploysOf("blue blue+green? blue blue green"), "blue>green@4 = blue green");
  EXPECT_EQ(deploysOf("1 2? 1 2? 1 2 2"), "1>2@5 = 1 2");
  EXPECT_EQ(deploysOf("1 2? 2? 1 1 2"), "1>2@5 = 1 2");
  EXPECT_EQ(deploysOf("10+9 10 10"), "9>10@0 = 9 10");
  EXPECT_EQ(deploysOf("1 2 2 1 1 2"), "1>2@1 2>1@3 1>2@5 = 1 2");
  EXPECT_EQ(deploysOf("1 2 2 3", {{"since", MadeUpSite::timeAt(2)}}), "2>3@3 = 1 2 3");
}

TEST(Releases, ThatOnlyRunSideBySideAreNoDeploys) {
  // A canary that has a quiet second, and a worker that stays on the old release.
  EXPECT_EQ(deploysOf("1 1+2 1 1+2 1+2"), "1>2@1 = 1 2");
  EXPECT_EQ(deploysOf("1 2 1+2 2 1+2"), "1>2@1 = 1 2");
  // Two applications, or two sites, in one pool.
  EXPECT_EQ(deploysOf("shop blog shop shop blog shop+blog"), "= shop blog");
  EXPECT_EQ(deploysOf("/srv/web1 /srv/web2 /srv/web2"), "= /srv/web1 /srv/web2");
}

TEST(Activity, HasFailuresLatencyAndMemoryWhereRequestsEnded) {
  MadeUpSite site;
  site.serve(90, 10);
  site.serve(10, 500, 3);
  site.second = 2;
  site.serve(100, 20);
  const auto answer = activity(site.source(), {});
  const auto& steps = answer.steps;
  EXPECT_EQ(steps.failed, (std::vector<std::uint64_t>{3, 0, 0}));
  EXPECT_NEAR(steps.p50Seconds.at(0).value_or(0), 0.01, 0.0002);
  EXPECT_NEAR(steps.p95Seconds.at(0).value_or(0), 0.5, 0.008);
  EXPECT_EQ(steps.p99Seconds.at(1), std::nullopt);
  EXPECT_EQ(steps.peakMemoryBytes.at(2), 2'000'000);
  EXPECT_EQ(answer.whole.requests, 200);
  EXPECT_NEAR(answer.whole.p50Seconds, 0.02, 0.0004);
}

TEST(HostTotals, AddUpEachHostsRoutesOrShowOneOfThem) {
  MadeUpSite site;
  site.serve(10, 10, 1);
  site.route = "/list";
  site.serve(30, 20);
  site.host = "web2";
  site.serve(5, 400);
  const auto rows = hostTotals(site.source(), {}).rows;
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(std::tuple(rows[0].host, rows[0].requests, rows[0].wallSeconds),
            std::tuple("web2", 5, 2.0));
  EXPECT_EQ(std::tuple(rows[1].host, rows[1].requests, rows[1].errors), std::tuple("web1", 40, 1));
  EXPECT_EQ(hostTotals(site.source(), {{"route", "/list"}}).rows.at(1).requests, 30);
}

}  // namespace
}  // namespace hotframe
