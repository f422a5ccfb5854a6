// Applications that are healthy, in all the ways in which those vary, get no findings.
#include <gtest/gtest.h>

#include "tests/unit/query/made_up_site.h"

namespace hotframe {
namespace {

// Its routes have long tails and two speeds, its errors come at steady rates, and it is deployed
// without a change. Each start is cold. It may be idle, or only seconds old.
class HealthySite {
 public:
  explicit HealthySite(unsigned seed)
      : random_(seed),
        seconds_(static_cast<int>(between(1, 7000))),
        deploy_(static_cast<int>(2 * chance() * seconds_)) {
    for (int route = 0; route < 4; ++route) {
      site.route = "/" + std::to_string(route);
      site.method = route == 0 ? "" : "GET";
      serveRoute(static_cast<int>(between(1, 400)));
    }
  }

  MadeUpSite site;

 private:
  double chance() { return static_cast<double>(random_()) / std::mt19937::max(); }
  // Each order of magnitude is as likely.
  double between(double low, double high) { return low * std::pow(high / low, chance()); }

  void serveRoute(int requests) {
    const double usualMs = between(2, 60);
    const double slowShare = between(0.001, 0.5);
    const double errorRate = between(0.001, 1);
    site.release = "";
    for (int i = 0; i < requests; ++i) {
      site.second = static_cast<int>((i + chance()) / requests * seconds_);
      const std::string release = site.second < deploy_ ? "41" : "42";
      const bool isCold = std::exchange(site.release, release) != release;
      serveOne(usualMs * between(0.6, 1.6) *
                   (isCold                 ? 6
                    : chance() < slowShare ? 4
                                           : 1),
               requests > 100 && chance() < 0.001);
      if (chance() < errorRate) {
        site.raise("stat@app/Cache.php:3;[error] E_WARNING@warning", 1);
      }
      if (site.method.empty()) {
        const double growth = isCold ? 9e6 : 3e5 * (chance() - 0.5);
        site.grow(growth);
        if (isCold || chance() * requests < 12) {
          site.keepJob(site.second < deploy_ ? 1 : 2, between(2e7, 4e7), growth);
        }
      }
    }
  }

  void serveOne(double wallMs, bool fails) {
    constexpr int kIntervalMs = 10;
    site.end(1, wallMs, 0.7 * wallMs, fails ? 1 : 0);
    for (auto ticks = static_cast<int>(wallMs / kIntervalMs + chance()); ticks > 0; --ticks) {
      const double draw = chance();
      const auto own = "index.php@index.php;f" + std::to_string(random_() % 4) + "@app/a.php:1";
      const auto stack = draw < 0.3   ? own
                         : draw < 0.4 ? "index.php@index.php;hook@wp-content/plugins/seo/seo.php:1"
                                      : MadeUpSite::kInFramework;
      site.sample(stack, kIntervalMs,
                  draw < 0.7    ? ThreadState::kCpu
                  : draw < 0.92 ? ThreadState::kBlocked
                                : ThreadState::kRunnable,
                  1);
    }
    const auto queries = 5 + random_() % 10;
    site.add(callTimeMeasure(CallKind::kSql), "f0@app/a.php:2;query;[sql] SELECT ?@db",
             MadeUpSite::ms(wallMs / 5), queries);
    site.add(repeatedCallsMeasure(), "f0@app/a.php:2;[sql] SELECT ?@db:" + std::to_string(queries),
             MadeUpSite::ms(wallMs / 5), 1);
  }

  std::mt19937 random_;
  const int seconds_;
  const int deploy_;
};

TEST(Findings, HealthyNoiseGivesNone) {
  std::uint64_t requests = 0;
  for (unsigned seed = 1; seed <= 100; ++seed) {
    const auto answer = HealthySite(seed).site.report();
    requests += answer.requests;
    for (const auto& finding : answer.rows) {
      ADD_FAILURE() << "seed " << seed << ": " << finding.text;
    }
  }
  EXPECT_GT(requests, 15'000);
}

}  // namespace
}  // namespace hotframe
