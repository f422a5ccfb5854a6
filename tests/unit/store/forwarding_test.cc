#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "daemon/net/unavailable.h"
#include "daemon/store/codec/compression.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/journal/journal.h"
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

  void drain(Store& host, const std::string& cursor = kForwardCursor) {
    auto& outbox = host.outbox(cursor);
    for (auto unsent = outbox.offer(3000); !unsent.segments.empty(); unsent = outbox.offer(3000)) {
      deliver(unsent);
      outbox.acknowledge(unsent.through);
    }
  }

  static Duration accountedIn(const Profile& profile) {
    return profile.sampledTime() + profile.lostTime();
  }
  Duration accounted() const { return accountedIn(central_->aggregate({}, {}).profile); }

  agent::ScratchFolder centralFolder_;
  std::unique_ptr<Store> central_ = openSqliteStore(centralFolder_.path(), {});
};

TEST_F(Forwarding, CountsOnceThroughRetriesRestartsAndCompaction) {
  auto host = open({.age = kForever});
  host->outbox(kForwardCursor).setQueueing(true);
  for (unsigned i = 0; i < 20; ++i) {
    host->append(countedProfile(i), {});
  }
  host->maintain(kMadeUpTime + 72h);
  EXPECT_EQ(host->outbox(kForwardCursor).backlog().segments, 20U);
  EXPECT_GT(deliver(host->outbox(kForwardCursor).offer(2000)), 1U);
  central_->maintain(kMadeUpTime + 72h);

  host.reset();
  host = open({.age = kForever});
  central_.reset();
  central_ = openSqliteStore(centralFolder_.path(), {});
  EXPECT_EQ(deliver(host->outbox(kForwardCursor).offer(2000)), 0U);
  drain(*host);
  EXPECT_EQ(host->outbox(kForwardCursor).backlog().segments, 0U);
  const Grouping all{.stacks = true, .contexts = true, .step = 1h, .speeds = true};
  EXPECT_EQ(linesOf(central_->aggregate({}, all).profile),
            linesOf(host->aggregate({}, all).profile));
  EXPECT_EQ(central_->findRequests({.id = "3", .limit = 1}).profile.records.requests.size(), 1U);
  EXPECT_EQ(central_->hosts(), (std::vector<HostRecord>{{"web1", kMadeUpTime, "details"}}));
}

TEST_F(Forwarding, ACopyOfAStoreIsNotTakenForTheOriginal) {
  open()->outbox(kForwardCursor).setQueueing(true);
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
  EXPECT_EQ(host->outbox(kForwardCursor).backlog().segments, 0U);
  host->outbox(kForwardCursor).setQueueing(true);
  host->append(countedProfile(2), {});
  EXPECT_EQ(host->outbox(kForwardCursor).backlog().segments, 1U);
  host->outbox(kForwardCursor).setQueueing(false);
  host->append(countedProfile(3), {});
  host->maintain(kMadeUpTime + 1h);
  host->append(countedProfile(4), {});
  EXPECT_EQ(host->outbox(kForwardCursor).backlog().segments, 1U);
  host->outbox(kForwardCursor).setQueueing(true);
  host->append(countedProfile(5), {});
  drain(*host);
  EXPECT_EQ(host->aggregate({}, {}).profile.sampledTime(), 5s);
  EXPECT_EQ(central_->aggregate({}, {}).profile.sampledTime(), 2s);
  EXPECT_EQ(central_->period().first, countedProfile(2).period().first);
}

TEST_F(Forwarding, AQueueThatIsNeverTakenUpAgainLeavesNothing) {
  const auto host = open();
  host->outbox(kForwardCursor).setQueueing(true);
  host->append(countedProfile(1), {});
  host->outbox(kForwardCursor).setQueueing(false);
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
    host->outbox(kForwardCursor).setQueueing(true);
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

TEST_F(Forwarding, EachCursorHasAQueueOfItsOwn) {
  auto host = open({.age = kForever});
  host->outbox("early").setQueueing(true);
  host->append(countedProfile(1), {});
  host->outbox("late").setQueueing(true);
  host->append(countedProfile(2), {});
  host->outbox("early").setQueueing(false);
  host->append(countedProfile(3), {});
  host->maintain(kMadeUpTime + 1h);
  host.reset();
  host = open({.age = kForever});
  host->append(countedProfile(4), {});

  host->outbox("early").abandon(host->outbox("early").offer(1 << 20).through);
  EXPECT_EQ(host->outbox("early").backlog().segments, 1U);
  EXPECT_EQ(host->outbox("late").backlog().segments, 3U);
  drain(*host, "late");
  EXPECT_EQ(central_->aggregate({}, {}).profile.sampledTime(), 3s);
  EXPECT_EQ(accounted(), accountedIn(countedProfile(2)) + accountedIn(countedProfile(3)) +
                             accountedIn(countedProfile(4)));
  drain(*host, "early");
  host->maintain(kMadeUpTime + 1h);
  EXPECT_EQ(scalar(SQLite::Database((folder_.path() / "hotframe.db").string()),
                   "SELECT (SELECT count(*) FROM segments) + (SELECT count(*) FROM shares)"),
            0);
}

// Answers get lost, the host restarts, and both kinds of retention take from the queue.
TEST_F(Forwarding, NoBatchCountsBothAsSamplesAndAsLost) {
  const Second then(1'000'000'000s);
  for (unsigned seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    const auto retention = seed % 2 == 0 ? Retention{.age = 2h} : Retention{.bytes = 300'000};
    const agent::ScratchFolder folder;
    auto host = openSqliteStore(folder.path(), retention);
    host->outbox(kForwardCursor).setQueueing(true);
    auto expected = accounted();
    std::uint64_t dropped = 0;
    for (unsigned i = 0; i < 20; ++i) {
      const auto time = then + 30min * i;
      const auto profile = profileOfUser(std::to_string(random() % 2), i, time, 500);
      expected += accountedIn(profile);
      host->append(profile, {});
      const auto unsent = host->outbox(kForwardCursor).offer(random() % 20'000);
      if (random() % 2 == 0) {
        deliver(unsent);
      }
      host->maintain(time);
      if (random() % 12 == 0) {
        deliver(unsent);
        host->outbox(kForwardCursor).acknowledge(unsent.through);
      }
      dropped += host->summary().counters.unsentSegmentsDropped;
      if (random() % 5 == 0) {
        host.reset();
        host = openSqliteStore(folder.path(), retention);
      }
    }
    drain(*host);
    EXPECT_GT(dropped, 0U) << seed;
    EXPECT_EQ(accounted(), expected) << seed;
  }
}

TEST_F(Forwarding, TheUserWhoFillsTheQueueMakesTheRoom) {
  const Second then(1'000'000'000s);
  // The queue pays only while it is larger than the hours. Those take 0.6 MB, and it would take 2.
  constexpr std::uint64_t kRoom = 1'500'000;
  const auto host = open({.bytes = kRoom});
  host->outbox(kForwardCursor).setQueueing(true);
  Duration all{};
  Duration modest{};
  for (unsigned i = 0; i < 40; ++i) {
    const auto time = then + 5min * i;
    auto profile = profileOfUser("33", i, time, 20);
    modest += profile.sampledTime();
    auto& [names, records] = profile;
    const auto flooder = names.contexts.add({"shop", "/", {{"host", "web1"}, {"uid", "666"}}});
    // Few samples with long names, which the hours hold once and the queue in every segment.
    std::mt19937 random(1);
    for (int n = 0; n < 10; ++n) {
      std::string name(5000, ' ');
      std::generate(name.begin(), name.end(), [&] { return static_cast<char>(random()); });
      auto sample = records.samples.front();
      sample.context = flooder;
      sample.stack = names.stacks.add({{}, names.functions.add({name})});
      records.samples.push_back(sample);
    }
    all += accountedIn(profile);
    host->append(profile, {});
    host->maintain(time);
  }
  EXPECT_LE(host->summary().bytes, kRoom);
  drain(*host);
  const Selector ofModest{.labels = {{"uid", "33"}}};
  EXPECT_EQ(central_->aggregate(ofModest, {}).profile.sampledTime(), modest);
  EXPECT_EQ(host->aggregate(ofModest, {}).profile.sampledTime(), modest);
  EXPECT_EQ(central_->summary().losses.back().cause, LossCause::kNotForwarded);
  EXPECT_EQ(accounted(), all);
}

TEST_F(Forwarding, ACentralStoreKnowsABatchAgainAfterItsJournalWasDamaged) {
  const auto host = open({.age = kForever});
  auto& outbox = host->outbox(kForwardCursor);
  outbox.setQueueing(true);
  for (unsigned i = 1; i <= 2; ++i) {
    drain(*host);
    host->append(countedProfile(i), {});
    EXPECT_EQ(deliver(outbox.offer(1)), 1U);
    central_->maintain(kMadeUpTime + 1h);
  }
  central_.reset();
  std::ofstream(centralFolder_.path() / "hotframe.db") << std::string(8192, 'x');
  central_ = openSqliteStore(centralFolder_.path(), {});
  host->append(countedProfile(3), {});
  drain(*host);
  EXPECT_EQ(central_->aggregate({}, {}).profile.sampledTime(), 3s);
}

// The first release wrote the file. It forwarded 1 ms, stored 2 ms while forwarding was off, and
// has 4 ms and 8 ms in its queue.
TEST_F(Forwarding, AJournalOfVersion1KeepsItsQueueWheneverItsMigrationIsKilled) {
  for (int round = 0; round < 30; ++round) {
    const agent::ScratchFolder folder;
    std::filesystem::copy(HOTFRAME_FORMATS "/queue-1.db", folder.path() / "hotframe.db");
    const auto child = ::fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      const auto store = openSqliteStore(folder.path(), {});
      ::pause();
    }
    std::this_thread::sleep_for(10us * round * round);
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);

    const auto host = openSqliteStore(folder.path(), {});
    host->append(countedProfile(1), {});
    auto& outbox = host->outbox(kForwardCursor);
    const auto unsent = outbox.offer(1 << 20);
    ASSERT_EQ(unsent.segments.size(), 2U);
    EXPECT_EQ(decodeSegment(unsent.segments[0]).profile.sampledTime(), 4ms);
    EXPECT_EQ(decodeSegment(unsent.segments[1]).profile.sampledTime(), 8ms);
    EXPECT_EQ(outbox.backlog().segments, 3U);
    EXPECT_TRUE(host->summary().setAside.empty());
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
