#include "daemon/net/query_turn.h"

#include <gtest/gtest.h>

#include <list>

namespace hotframe {
namespace {

using namespace std::chrono_literals;

class QueryTurns : public testing::Test {
 protected:
  QueryTurn& begin() {
    turns_.emplace_back(places_).begin(start_);
    return turns_.back();
  }

  QueryPlaces places_;
  std::list<QueryTurn> turns_;
  const QueryTurn::Clock::time_point start_{1h};
};

TEST_F(QueryTurns, PostponeAThirdLongQueryUntilOneEnds) {
  EXPECT_TRUE(begin().mayGoOn(start_ + 10s));
  EXPECT_TRUE(begin().mayGoOn(start_ + 10s));
  auto& third = begin();
  EXPECT_TRUE(third.mayGoOn(start_ + 9s));
  EXPECT_FALSE(third.mayGoOn(start_ + 10s));
  EXPECT_FALSE(third.pin());
  EXPECT_FALSE(third.resume());
  turns_.pop_front();
  EXPECT_FALSE(third.mayGoOn(start_ + 11s));
  EXPECT_TRUE(third.resume());
  third.begin(start_ + 1min);
  EXPECT_TRUE(third.mayGoOn(start_ + 2min));
}

TEST_F(QueryTurns, LetAQueryOfAMinutePassThoseOfHours) {
  for (int i = 0; i < 5; ++i) {
    auto& turn = begin();
    EXPECT_TRUE(turn.mayGoOn(start_ + 10s));
    EXPECT_EQ(turn.mayGoOn(start_ + 3min), i < 2);
    EXPECT_EQ(turn.mayGoOn(start_ + 100h), i < 2);
  }
  EXPECT_TRUE(begin().mayGoOn(start_ + 1min));
}

TEST_F(QueryTurns, NeverEndADownloadThatHasBegun) {
  for (int i = 0; i < 3; ++i) {
    auto& turn = begin();
    EXPECT_TRUE(turn.mayGoOn(start_ + 10s));
    EXPECT_TRUE(turn.pin());
    EXPECT_TRUE(turn.mayGoOn(start_ + 100h));
  }
}

}  // namespace
}  // namespace hotframe
