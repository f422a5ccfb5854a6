#include "daemon/net/unavailable.h"
#include "daemon/store/compression.h"
#include "daemon/store/journal.h"
#include "daemon/store/segment.h"
#include "tests/unit/store/store_fixture.h"

namespace hotframe {
namespace {

class Forwarding : public SqliteStore {
 protected:
  std::size_t deliver(const Unsent& unsent) {
    std::vector<CheckedSegment> checked;
    checked.reserve(unsent.segments.size());
    for (const auto& blob : unsent.segments) {
      checked.push_back(checkSegment(blob, [](Context&) {}));
    }
    return central_->receive({"web1", kMadeUpTime, "details"}, checked);
  }

  void drain(Store& host) {
    for (auto unsent = host.unsent(3000); !unsent.segments.empty(); unsent = host.unsent(3000)) {
      deliver(unsent);
      host.acknowledge(unsent.through);
    }
  }

  agent::ScratchFolder centralFolder_;
  std::unique_ptr<Store> central_ = openSqliteStore(centralFolder_.path(), {});
};

TEST_F(Forwarding, CountsOnceThroughRetriesRestartsAndCompaction) {
  auto host = open({.age = kForever});
  host->setForwarding(true);
  for (unsigned i = 0; i < 20; ++i) {
    host->append(countedProfile(i), {});
  }
  host->maintain(kMadeUpTime + 72h);
  EXPECT_EQ(host->backlog().segments, 20U);
  EXPECT_GT(deliver(host->unsent(2000)), 1U);
  central_->maintain(kMadeUpTime + 72h);

  host.reset();
  host = open({.age = kForever});
  central_.reset();
  central_ = openSqliteStore(centralFolder_.path(), {});
  EXPECT_EQ(deliver(host->unsent(2000)), 0U);
  drain(*host);
  EXPECT_EQ(host->backlog().segments, 0U);
  const Grouping all{.stacks = true, .contexts = true, .step = 1h, .speeds = true};
  EXPECT_EQ(linesOf(central_->aggregate({}, all).profile),
            linesOf(host->aggregate({}, all).profile));
  EXPECT_EQ(central_->findRequests({.id = "3", .limit = 1}).profile.records.requests.size(), 1U);
  EXPECT_EQ(central_->hosts(), (std::vector<HostRecord>{{"web1", kMadeUpTime, "details"}}));
}

TEST_F(Forwarding, ACopyOfAStoreIsNotTakenForTheOriginal) {
  open()->setForwarding(true);
  const agent::ScratchFolder copy;
  std::filesystem::copy(folder_.path(), copy.path(), std::filesystem::copy_options::recursive);
  for (const auto& path : {folder_.path(), copy.path()}) {
    const auto host = openSqliteStore(path, {});
    host->append(countedProfile(1), {});
    drain(*host);
  }
  EXPECT_EQ(central_->aggregate({}, {}).profile.sampledTime(), 2s);
}

TEST_F(Forwarding, QueuesNothingWhileItIsOffAndKeepsWhatItHad) {
  const auto host = open({.age = kForever});
  host->append(countedProfile(1), {});
  EXPECT_EQ(host->backlog().segments, 0U);
  host->setForwarding(true);
  host->append(countedProfile(2), {});
  EXPECT_EQ(host->backlog().segments, 1U);
  host->setForwarding(false);
  host->append(countedProfile(3), {});
  host->maintain(kMadeUpTime + 1h);
  host->append(countedProfile(4), {});
  EXPECT_EQ(host->backlog().segments, 1U);
  host->setForwarding(true);
  host->append(countedProfile(5), {});
  drain(*host);
  EXPECT_EQ(host->aggregate({}, {}).profile.sampledTime(), 5s);
  EXPECT_EQ(central_->aggregate({}, {}).profile.sampledTime(), 2s);
  EXPECT_EQ(central_->period().first, countedProfile(2).period().first);
}

TEST_F(Forwarding, AQueueThatIsNeverTakenUpAgainLeavesNothing) {
  const auto host = open();
  host->setForwarding(true);
  host->append(countedProfile(1), {});
  host->setForwarding(false);
  host->append(countedProfile(2), {});
  for (const auto time : {kMadeUpTime + kForever, kMadeUpTime + kForever + 1h}) {
    host->maintain(secondOf(time));
  }
  EXPECT_EQ(host->summary().segments, 0U);
}

TEST_F(Forwarding, WhatRetentionDropsUnsentArrivesAsALoss) {
  // Before any clock that the test may run under, since the queue also goes by when it stored.
  const Second then(1'000'000'000s);
  for (const auto retention : {Retention{.age = 2h}, Retention{.bytes = 300'000}}) {
    const agent::ScratchFolder folder;
    const auto host = openSqliteStore(folder.path(), retention);
    host->setForwarding(true);
    const auto accounted = [&] {
      const auto all = central_->aggregate({}, {}).profile;
      return all.sampledTime() + all.lostTime();
    };
    auto expected = accounted();
    for (unsigned i = 0; i < 15; ++i) {
      const auto profile = madeUpProfile(i, then + 30min * i, 500);
      expected += profile.sampledTime() + profile.lostTime();
      host->append(profile, {});
      host->maintain(then + 30min * i);
    }
    EXPECT_GT(host->summary().counters.unsentSegmentsDropped, 0U);
    EXPECT_LE(host->summary().bytes, retention.bytes);
    EXPECT_EQ(host->summary().losses.size(), 1U);
    drain(*host);
    EXPECT_EQ(accounted(), expected);
    EXPECT_EQ(central_->summary().losses.back().cause, LossCause::kNotForwarded);
  }
}

TEST_F(Forwarding, HostsTakeTurnsWhileTheJournalIsBehind) {
  Journal journal(folder_.path() / "journal", 0);
  const auto send = [&](const std::string& host, std::uint64_t sequence) {
    const auto segment = encodeSegment(host, sequence, countedProfile(sequence));
    return journal.receive({host}, {checkSegment(segment, [](Context&) {})}, 100);
  };
  EXPECT_EQ(send("a", 1), 1U);
  EXPECT_THROW(send("a", 2), UnavailableError);
  EXPECT_EQ(send("b", 1), 1U);
  EXPECT_EQ(journal.receive({"a"}, {}, 100), 0U);
  journal.markCompacted(1);
  EXPECT_EQ(send("a", 2), 1U);
}

TEST(ForeignSegment, CanHaveItsHostStamped) {
  const auto checked = checkSegment(encodeSegment("a", 1, madeUpProfile(1)),
                                    [](Context& context) { context.setLabel("host", "other"); });
  EXPECT_EQ(decodeSegment(checked.blob).profile.dictionary.contexts[ContextId{1}].label("host"),
            "other");
}

TEST(ForeignSegment, IsRefusedIfItWouldCostTooMuch) {
  auto overCompressed = madeUpProfile(1);
  overCompressed.dictionary.functions.add({std::string(2 * kForeignAllowance, 'a')});
  auto scattered = madeUpProfile(1, kMadeUpTime, 2000);
  for (int i = 0; auto& sample : scattered.records.samples) {
    sample.time += 1h * i++;
  }
  auto emptyEntries = decompress(encodeSegment("a", 1, madeUpProfile(1)), 1 << 20).value_or("");
  for (int i = 0; i < 1'000'000; ++i) {
    emptyEntries.append("\x4a\x00", 2);  // a context
  }
  for (const auto& blob : {encodeSegment("a", 1, overCompressed), encodeSegment("a", 1, scattered),
                           compress(emptyEntries), encodeSegment("", 1, madeUpProfile(1))}) {
    EXPECT_THROW(checkSegment(blob, [](Context&) {}), DamagedError);
  }
}

}  // namespace
}  // namespace hotframe
