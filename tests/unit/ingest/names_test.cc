// Which routes and labels are stored under their own names.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>
#include <set>

#include "daemon/ingest/contexts/cardinality.h"
#include "daemon/ingest/contexts/route_folder.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

// A different word for each number.
std::string wordFor(std::size_t number) {
  std::string word;
  for (; number > 0 || word.empty(); number /= 10) {
    word += {"bdfgklmnpr"[number % 10], 'a'};
  }
  return word;
}

class Folding : public testing::Test {
 protected:
  std::string ask(const std::string& path, bool served = true,
                  route::Source source = route::Source::kPath) {
    return folder.fold("shop", path, source, {1, served ? 1U : 0U, 0.01}, now);
  }
  // Returns how many routes they make.
  std::size_t askMany(const std::string& before, std::size_t count, bool served = true,
                      route::Source source = route::Source::kPath) {
    std::set<std::string> routes;
    for (std::size_t n = 0; n < count; ++n) {
      routes.insert(ask(before + wordFor(n), served, source));
    }
    return routes.size();
  }

  RouteFolder folder;
  Second now = kMadeUpTime;
};

TEST_F(Folding, APositionWithManyValuesMakesOneRoute) {
  EXPECT_EQ(askMany("/blog/", 32), 32U);
  EXPECT_EQ(ask("/blog/another"), "/blog/{name}");
  EXPECT_EQ(askMany("/blog/", 500), 1U);
  EXPECT_EQ(ask("/blog/ba/comments/"), "/blog/{name}/comments/");
  EXPECT_EQ(ask("/blog/{number}"), "/blog/{number}");
  EXPECT_EQ(ask("/shop/ba"), "/shop/ba");
  EXPECT_EQ(folder.fold("wiki", "/blog/ba", route::Source::kPath, {}, now), "/blog/ba");
}

TEST_F(Folding, ABusyValueKeepsItsName) {
  for (std::size_t n = 0; n < 300; ++n) {
    ask("/blog/" + wordFor(n));
    ASSERT_EQ(ask("/blog/feed"), "/blog/feed");
  }
  EXPECT_EQ(ask("/blog/ba"), "/blog/{name}");
}

TEST_F(Folding, SlugsAtTheTopLevelLeaveThePagesAlone) {
  EXPECT_EQ(askMany("/how-to-cook-", 5000), 33U);
  EXPECT_EQ(askMany("/en/how-to-cook-", 5000), 33U);
  for (const char* page : {"/about", "/contact-us/", "/wp-login.php", "/en/about"}) {
    EXPECT_EQ(ask(page), page);
  }
}

TEST_F(Folding, APageThatCameBeforeAFloodOfWordsStays) {
  ask("/about");
  ask("/about");
  EXPECT_EQ(askMany("/", 5000), 200U);
  EXPECT_EQ(ask("/about"), "/about");
}

TEST_F(Folding, GuessesThatAreRedirectedOrRefusedLeaveWhatIsServedAlone) {
  ask("/login");
  EXPECT_EQ(askMany("/", 5000, false), 33U);
  EXPECT_EQ(ask("/login", false), "/login");
  EXPECT_EQ(ask("/pricing"), "/pricing");
}

TEST_F(Folding, ALargeApiKeepsItsEndpoints) {
  for (const char* before : {"/api/", "/api/v2/get-all-", "/wp-admin/", "/ajax.php?action="}) {
    EXPECT_EQ(askMany(before, 200), 200U) << before;
  }
  EXPECT_EQ(ask("/ajax.php?action=more&page=last"), "/ajax.php?action={name}&page=last");
}

TEST_F(Folding, NamesAndPatternsStayButTheirQueriesFold) {
  EXPECT_EQ(askMany("/blog/", 500), 33U);
  EXPECT_EQ(askMany("/blog/", 500, true, route::Source::kProgram), 500U);
  EXPECT_EQ(askMany("/blog/", 500, true, route::Source::kPattern), 500U);
  EXPECT_EQ(askMany("/blog/{slug}?by=", 500, true, route::Source::kPattern), 201U);
}

TEST_F(Folding, ItEndsADayAfterTheValuesDid) {
  askMany("/blog/", 100);
  folder.age(now += 23h);
  EXPECT_EQ(ask("/blog/feed"), "/blog/{name}");
  folder.age(now += 2h);
  EXPECT_EQ(ask("/blog/feed"), "/blog/feed");
}

TEST_F(Folding, ItsMemoryIsBoundedAndKeepsWhatIsInUse) {
  askMany("/blog/", 40);
  for (std::size_t n = 0; n < 2 * RouteFolder::kMaxValues; ++n) {
    folder.fold(wordFor(n), "/page", route::Source::kPath, {1, 1}, now);
    ASSERT_LE(folder.size(), RouteFolder::kMaxValues + 2);
    if (n % 1000 == 0) {
      ASSERT_EQ(ask("/blog/" + wordFor(n)), "/blog/{name}");
    }
  }
}

TEST(RouteFolder, ARouteThatIsNotFoldedComesBackAsItWas) {
  EXPECT_TRUE(rc::check([] {
    const auto text = rc::gen::container<std::string>(rc::gen::elementOf(std::string("/a-.{}%")));
    const std::string route = "/" + *text + (*rc::gen::arbitrary<bool>() ? "?k=" + *text : "");
    RC_ASSERT(RouteFolder().fold("", route, route::Source::kPath, {1, 1}, {}) == route);
  }));
}

TEST(Places, TheMostUsedNamesEndUpWithThemWhateverCameFirst) {
  Places<100> places;
  std::mt19937 random(1);
  std::size_t strangersPlaced = 0;
  for (std::size_t n = 0; n < 50'000; ++n) {
    strangersPlaced += places.use(wordFor(n), 1, {}) != nullptr ? 1 : 0;
    if (n >= 1000 && n % 2 == 0) {
      places.use(std::to_string(random() % 80), 1, {});
    }
  }
  EXPECT_EQ(strangersPlaced, 100U);
  for (int name = 0; name < 80; ++name) {
    EXPECT_NE(places.use(std::to_string(name), 0, {}), nullptr) << name;
  }
}

TEST(Cardinality, ALabelOverflowsUntilItIsUsedMoreOrOthersExpire) {
  Cardinality limits({"host"});
  const auto user = [&](std::size_t n, Second now) {
    const auto text = std::to_string(n);
    const auto limited =
        limits.limit({"shop", "", {{"host", text}, {"user", text}}}, route::Source::kPath, 1, now);
    EXPECT_EQ(limited.label("host"), text);
    return std::string(limited.label("user"));
  };
  for (std::size_t n = 0; n < Cardinality::kMaxLabelValues; ++n) {
    EXPECT_EQ(user(n, kMadeUpTime), std::to_string(n));
  }
  EXPECT_EQ(user(888, kMadeUpTime), "[other]");
  EXPECT_EQ(user(888, kMadeUpTime), "888");
  EXPECT_EQ(user(777, kMadeUpTime), "[other]");
  limits.age(kMadeUpTime + 2h);
  EXPECT_EQ(user(999, kMadeUpTime + 2h), "999");
}

TEST(Cardinality, ANamedRouteOrASlowOneTakesThePlaceOfAPathAtOnce) {
  Cardinality limits({});
  const auto stored = [&](const std::string& name, route::Source source, double weight) {
    return limits.limit({"shop", name}, source, weight, kMadeUpTime).route;
  };
  for (std::size_t n = 0; n < Cardinality::kMaxRoutes; ++n) {
    stored(wordFor(n), route::Source::kPath, 0.1);
  }
  EXPECT_EQ(stored("/quick", route::Source::kPath, 0.1), "[other]");
  EXPECT_EQ(stored("/slow", route::Source::kPath, 2), "/slow");
  EXPECT_EQ(stored("checkout", route::Source::kProgram, 0.1), "checkout");
  EXPECT_EQ(stored("[not found]", route::Source::kProgram, 0), "[not found]");
}

TEST(Cardinality, OneUserCannotTakeUpTheServicesOfAnother) {
  Cardinality limits({"uid"});
  const auto service = [&](const std::string& name, const char* uid) {
    return limits.limit({name, "", {{"uid", uid}}}, route::Source::kPath, 1, kMadeUpTime).service;
  };
  for (std::size_t n = 0; n < Cardinality::kMaxServices; ++n) {
    service(std::to_string(n), "1000");
  }
  EXPECT_EQ(service("shop", "1000"), "[other]");
  EXPECT_EQ(service("shop", "33"), "shop");
}

}  // namespace
}  // namespace hotframe
