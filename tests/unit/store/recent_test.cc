// The requests that a store holds only for some minutes.
#include <fstream>

#include "daemon/os/counters.h"
#include "daemon/store/codec/segment.h"
#include "tests/unit/store/store_fixture.h"

namespace hotframe {
namespace {

class RecentStore : public SqliteStore {
 protected:
  static Profile withRequest(unsigned number, Keeping keeping, Second time = kMadeUpTime) {
    auto profile = madeUpProfile(number, time, 200);
    auto& request = profile.records.requests.front();
    request.id = "id" + std::to_string(number);
    request.traceId = traceOf(number);
    request.keeping = keeping;
    return profile;
  }
  static std::string traceOf(unsigned number) {
    return (std::to_string(number) + std::string(32, 'f')).substr(0, 32);
  }
  static std::size_t found(const Store& store, const std::string& id, bool isPrefix = false) {
    const auto answer = store.findRequests({.id = id, .limit = 1000, .idIsPrefix = isPrefix});
    EXPECT_FALSE(answer.partial);
    return answer.profile.records.requests.size();
  }
};

TEST_F(RecentStore, HasEveryRequestForAQuarterOfAnHourAndItsIdForTwoDays) {
  auto store = open();
  const auto brief = withRequest(1, Keeping::kBriefly);
  store->append(brief, {});
  store->append(withRequest(2, Keeping::kUntilDisplaced), {});
  for (const auto age : {0min, 14min}) {
    const auto whole = store->findRequests({.id = "id1", .limit = 9, .timelines = true}).profile;
    EXPECT_EQ(extract(whole.dictionary, whole.records),
              extract(brief.dictionary, {.requests = brief.records.requests}));
    EXPECT_EQ(found(*store, traceOf(1)) + found(*store, "id2"), 2U);
    EXPECT_EQ(found(*store, "id", true), 2U);
    EXPECT_EQ(found(*store, "id"), 0U);
    EXPECT_EQ(store->findRequests({.limit = 9}).profile.records.requests.size(), 1U);
    store->maintain(kMadeUpTime + age + 2min);
    store.reset();
    store = open();
  }
  EXPECT_EQ(found(*store, "id1"), 0U);
  EXPECT_EQ(found(*store, traceOf(2)) + found(*store, "2ff", true), 2U);
  store->maintain(kMadeUpTime + 47h);
  EXPECT_EQ(store->whenSeen("id1"), brief.records.requests.front().end());
  EXPECT_TRUE(store->whenSeen(traceOf(1)));
  EXPECT_FALSE(store->whenSeen("id3"));
  store->maintain(kMadeUpTime + 49h);
  EXPECT_FALSE(store->whenSeen("id1"));
}

TEST_F(RecentStore, NothingDisplacesWhatIsKeptAlways) {
  const auto store = open();
  for (unsigned i = 0; i < 30; ++i) {
    store->append(withRequest(i, Keeping::kAlways), {});
  }
  store->maintain(kMadeUpTime + 72h);
  EXPECT_EQ(found(*store, "id", true), 30U);
}

TEST_F(RecentStore, GivesUpItsOldestBeyondAnEighthOfTheStore) {
  constexpr std::uint64_t kSize = 1'600'000;
  const auto store = open({.bytes = kSize});
  for (unsigned i = 0; i < 200; ++i) {
    store->append(withRequest(i, Keeping::kBriefly), {});
  }
  store->maintain(kMadeUpTime + 2min);
  EXPECT_EQ(found(*store, "id0"), 0U);
  EXPECT_TRUE(store->whenSeen("id0"));
  EXPECT_EQ(found(*store, "id199"), 1U);
}

TEST_F(RecentStore, WhoeverHasMostMakesTheRoomAndThatIsCounted) {
  const auto before = withProcessCounts({}).requestsNotHeld;
  const auto store = openSqliteStore(folder_.path(), {.bytes = 1'600'000}, {}, "own");
  for (unsigned i = 0; i < 200; ++i) {
    auto profile = withRequest(i, Keeping::kBriefly);
    profile.dictionary.contexts.clear();
    profile.dictionary.contexts.add(
        {"shop", "/", {{"host", i == 0 ? "other" : "own"}, {"uid", "1"}}});
    if (i == 1) {
      auto& modest = profile.records.requests.emplace_back(Request(profile.records.requests[0]));
      modest.id = "modest";
      modest.context =
          profile.dictionary.contexts.add({"blog", "/", {{"host", "own"}, {"uid", "2"}}});
    }
    store->append(profile, {});
  }
  store->maintain(kMadeUpTime + 2min);
  EXPECT_EQ(found(*store, "id0") + found(*store, "modest"), 2U);
  EXPECT_EQ(found(*store, "id1"), 0U);
  EXPECT_GT(withProcessCounts({}).requestsNotHeld, before);
}

TEST_F(RecentStore, AQueueShedsThemOnceTheyAreOld) {
  const auto store = open({.age = kForever});
  auto& outbox = store->outbox(kForwardCursor);
  outbox.setQueueing(true);
  const auto brief = withRequest(1, Keeping::kBriefly, kMadeUpTime - std::chrono::years(9));
  const Second end = brief.period().last;
  store->append(brief, {});
  store->append(withRequest(2, Keeping::kUntilDisplaced, end), {});
  for (const auto age : {14min, 20min}) {
    store->maintain(end + age);
    const auto segments = outbox.offer(SIZE_MAX).segments;
    const auto first = decodeSegment(segments.at(0)).profile;
    EXPECT_EQ(first.records.requests.size(), age == 14min ? 1U : 0U);
    EXPECT_EQ(first.sampled(), brief.sampled());
    EXPECT_EQ(decodeSegment(segments.at(1)).profile.records.requests.size(), 1U);
  }
}

TEST_F(RecentStore, IsBegunAnewIfItIsDamaged) {
  open()->append(withRequest(1, Keeping::kBriefly), {});
  open()->maintain(kMadeUpTime);
  std::ofstream(folder_.path() / "recent.db") << std::string(9000, 'x');
  const auto store = open();
  EXPECT_TRUE(store->findRequests({.id = "id1", .limit = 1}).partial);
  store->append(withRequest(2, Keeping::kBriefly), {});
  store->maintain(kMadeUpTime);
  EXPECT_EQ(found(*store, "id2"), 1U);
}

}  // namespace
}  // namespace hotframe
