#include <thread>

#include "daemon/os/counters.h"
#include "tests/e2e/clickhouse/stores/both_stores.h"

namespace hotframe::clickhouse {
namespace {

// Takes segments out of the queue until there have been so many. The lease comes a moment after
// the queue is switched on.
std::multiset<std::string> takeOut(Outbox& queue, std::size_t count) {
  std::multiset<std::string> taken;
  while (taken.size() < count) {
    const auto unsent = queue.offer(1);
    taken.insert(unsent.segments.begin(), unsent.segments.end());
    unsent.segments.empty() ? std::this_thread::sleep_for(20ms) : queue.acknowledge(unsent.through);
  }
  return taken;
}

class PushQueues : public BothStores {
 protected:
  std::multiset<std::string> deliverTo(ClickHouseStore& store) {
    Delivery delivery;
    std::multiset<std::string> blobs;
    ++rounds_;
    for (const char* host : {"a", "b", "c", "d"}) {
      delivery.segments.push_back(segmentOf(host, rounds_, hostProfile(rounds_, later_, host)));
      blobs.insert(delivery.segments.back().blob);
    }
    store.deliver(delivery);
    store.deliver(delivery);
    return blobs;
  }

  const std::uint64_t dropped_ = withProcessCounts({}).unsentDropped;
};

TEST_F(PushQueues, GiveEachCursorEachSegmentOnceThoughItsSecondsAreGone) {
  auto& quick = clickhouse_->outbox("quick");
  auto& late = clickhouse_->outbox("late");
  deliverTo(*clickhouse_);
  quick.setQueueing(true);
  late.setQueueing(true);
  auto queued = deliverTo(*clickhouse_);
  queued.merge(deliverTo(*clickhouse_));
  EXPECT_EQ(takeOut(quick, 8), queued);
  EXPECT_EQ(quick.backlog().segments, 0);

  clickhouse_->maintain(later_);
  ASSERT_EQ(number("SELECT count() FROM commits WHERE level = 0 AND notEmpty(origins)"), 0);
  EXPECT_EQ(late.backlog().segments, 8);
  EXPECT_EQ(takeOut(late, 8), queued);
  EXPECT_TRUE(late.offer(1).segments.empty());

  clickhouse_->maintain(later_);
  EXPECT_EQ(number("SELECT count() FROM unsent"), 0);
  EXPECT_EQ(withProcessCounts({}).unsentDropped, dropped_);
}

TEST_F(PushQueues, CountWhatTheRetentionDrops) {
  const auto store = open({.age = 30h});
  store->outbox("away").setQueueing(true);
  deliverTo(*store);
  store->maintain(later_);
  EXPECT_EQ(store->outbox("away").backlog().segments, 4);
  store->maintain(later_ + 60h);
  EXPECT_EQ(withProcessCounts({}).unsentDropped, dropped_ + 4);
  EXPECT_EQ(number("SELECT count() FROM unsent"), 0);
}

TEST_F(PushQueues, RepeatNothingIfAShardFailsBetweenAnOfferAndItsAcknowledgement) {
  auto& queue = clickhouse_->outbox("otlp");
  queue.setQueueing(true);
  const auto queued = deliverTo(*clickhouse_);
  Unsent first;
  while ((first = queue.offer(1)).segments.empty()) {
    std::this_thread::sleep_for(20ms);
  }
  executeOnAll("RENAME TABLE cursors TO away");
  queue.acknowledge(first.through);
  EXPECT_THROW(queue.offer(1), std::runtime_error);
  executeOnAll("RENAME TABLE away TO cursors");

  auto pushed = takeOut(queue, queued.size() - first.segments.size());
  pushed.insert(first.segments.begin(), first.segments.end());
  EXPECT_EQ(pushed, queued);
  EXPECT_TRUE(queue.offer(1).segments.empty());
  EXPECT_EQ(queue.backlog().segments, 0);
}

TEST_F(PushQueues, AreSentByOneDaemonAndThenByItsSuccessor) {
  const auto first = open();
  first->outbox("otlp").setQueueing(true);
  const auto own = deliverTo(*first);
  EXPECT_EQ(takeOut(first->outbox("otlp"), 4), own);

  clickhouse_->outbox("otlp").setQueueing(true);
  const auto others = deliverTo(*clickhouse_);
  EXPECT_TRUE(clickhouse_->outbox("otlp").offer(1).segments.empty());
  EXPECT_EQ(takeOut(first->outbox("otlp"), 4), others);

  const auto left = deliverTo(*first);
  EXPECT_FALSE(first->outbox("otlp").offer(1).segments.empty());
  EXPECT_TRUE(first->outbox("otlp").stillOffers());
  first->outbox("otlp").setQueueing(false);
  EXPECT_FALSE(first->outbox("otlp").stillOffers());
  const auto successor =
      openStore(options_, "other", kKeepAll, {}, {.interval = {}, .patience = 5min, .lease = 1s});
  clickhouse_.reset();
  successor->outbox("otlp").setQueueing(true);
  EXPECT_EQ(takeOut(successor->outbox("otlp"), 4), left);
}

TEST_F(BothStores, HoldNoMoreOfAHostsRecentRequestsThanItsRoom) {
  const auto store = open({.age = kKeepAll.age, .bytes = 8000});
  const auto deliver = [&](const std::string& host, unsigned sequence) {
    auto profile = hostProfile(1, currentSecond(), host);
    profile.records.requests.resize(1);
    auto& request = profile.records.requests[0];
    request.id = fmt::format("{}-{}.", host, sequence);
    request.keeping = Keeping::kBriefly;
    request.steps.resize(1);
    store->deliver({.segments = {segmentOf(host, sequence, profile)}});
    EXPECT_TRUE(store->whenSeen(request.id));
    return store->findRequests({.id = request.id, .limit = 1}).profile.records.requests.size();
  };
  const auto refusedBefore = withProcessCounts({}).requestsNotHeld;
  std::size_t held = 0;
  for (unsigned sequence = 1; sequence <= 8; ++sequence) {
    held += deliver("busy", sequence);
  }
  EXPECT_EQ(held, 6);
  EXPECT_EQ(withProcessCounts({}).requestsNotHeld - refusedBefore, 2);
  EXPECT_EQ(deliver("quiet", 1), 1);
}

}  // namespace
}  // namespace hotframe::clickhouse
