#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "daemon/os/file_descriptor.h"
#include "daemon/store/sqlite/database.h"
#include "tests/unit/store/store_fixture.h"

namespace hotframe {
namespace {

const Retention kQuickCompaction{.age = kForever, .seconds = 2min, .minutes = 30min};

// Goes on from where the store is, and writes a byte for each segment that it has stored.
[[noreturn]] void storeUntilKilled(const std::filesystem::path& folder, int report) {
  try {
    const auto store = openSqliteStore(folder, kQuickCompaction);
    store->outbox(kForwardCursor).setQueueing(true);
    for (std::uint64_t n = store->accounts()[{}].received / 1s;; ++n) {
      store->append(countedProfile(n), {{{}, Account{1s * (n + 1)}}});
      if (::write(report, "", 1) != 1) {
        break;
      }
      store->maintain(countedProfile(n).period().last);
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  ::_exit(1);
}

TEST_F(SqliteStore, LosesNothingAndCountsNothingTwiceWheneverItIsKilled) {
  std::mt19937 random(1);
  std::uint64_t stored = 0;
  for (int round = 0; round < 80; ++round) {
    std::array<int, 2> ends{};
    ASSERT_EQ(::pipe(ends.data()), 0);
    const FileDescriptor reports(ends[0]);
    const auto child = ::fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      storeUntilKilled(folder_.path(), ends[1]);
    }
    ::close(ends[1]);
    // Most rounds wait for a segment, and so end in its compaction. The others end in the start.
    char byte = 0;
    stored += round % 4 != 0 ? ::read(reports.get(), &byte, 1) : 0;
    std::this_thread::sleep_for(1us * (random() % (200 << random() % 8)));
    ::kill(child, SIGKILL);
    int status = 0;
    ::waitpid(child, &status, 0);
    ASSERT_TRUE(WIFSIGNALED(status));
    while (::read(reports.get(), &byte, 1) == 1) {
      ++stored;
    }

    const auto store = open(kQuickCompaction);
    const std::uint64_t accounted = store->accounts()[{}].received / 1s;
    ASSERT_TRUE(accounted == stored || accounted == stored + 1) << accounted << " " << stored;
    stored = accounted;
    ASSERT_EQ(segmentsCounted(*store), std::vector<std::uint64_t>(5, stored));
    ASSERT_EQ(store->aggregate({}, {}).profile.sampledTime(), 1s * stored);
    ASSERT_EQ(store->outbox(kForwardCursor).backlog().segments, stored);
    ASSERT_TRUE(store->summary().setAside.empty());
  }
}

void overwrite(const std::filesystem::path& path, std::uintmax_t offset, std::size_t bytes,
               char filler = 'x') {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(offset));
  file << std::string(bytes, filler);
}

class DamagedStore : public SqliteStore {
 protected:
  // Three hours with one second in each.
  DamagedStore() {
    const auto store = open();
    for (const unsigned n : {1, 25, 49}) {
      store->append(countedProfile(n), {});
    }
    store->maintain(kLater);
  }

  static constexpr Second kLater = kMadeUpTime + 4h;
};

TEST_F(DamagedStore, AnHourIsSetAsideAndTheRestStaysReadable) {
  const auto damaged = hourFiles().at(1);
  for (const bool whileOpen : {true, false}) {
    auto store = whileOpen ? open() : nullptr;
    overwrite(whileOpen ? damaged : hourFiles().at(0), 0, 100);
    store = whileOpen ? std::move(store) : open();
    const auto answer = store->aggregate({}, {.stacks = true});
    EXPECT_TRUE(answer.partial);
    EXPECT_EQ(answer.profile.sampledTime(), whileOpen ? 2s : 1s);
    store->maintain(kLater);
    EXPECT_EQ(store->summary().setAside.back(), damaged.string() + ".damaged");
    EXPECT_EQ(store->summary().counters.damagedFiles, 1U);
    EXPECT_TRUE(store->aggregate({}, {}).partial);
    EXPECT_FALSE(store->aggregate({.since = kMadeUpTime + 2h}, {}).partial);
  }
  open()->maintain(kLater + 15 * 24h);
  EXPECT_TRUE(hourFiles().empty());
}

TEST_F(DamagedStore, AnAnswerIsRightOrPartialWhicheverPageIsLost) {
  const auto path = hourFiles().at(1);
  const auto original = folder_.path() / "original";
  std::filesystem::copy(path, original);
  int partial = 0;
  for (std::uintmax_t at = 0; at < std::filesystem::file_size(original); at += 4096) {
    std::filesystem::remove(path.string() + ".damaged");
    std::filesystem::copy(original, path, std::filesystem::copy_options::overwrite_existing);
    overwrite(path, at, 4096);
    const auto store = open();
    const auto answer = store->aggregate({}, {.stacks = true});
    EXPECT_TRUE(answer.partial || answer.profile.sampledTime() == 3s) << at;
    EXPECT_GE(answer.profile.sampledTime(), 2s);
    partial += answer.partial ? 1 : 0;
  }
  EXPECT_GT(partial, 3);
}

TEST_F(DamagedStore, AnHourThatWasLeftInWalModeCanBeReadOnAFullDisk) {
  overwrite(hourFiles().at(1), 18, 2, 2);
  const auto store = open();
  store->append(countedProfile(2), {});
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit full{1, limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &full);
  const auto answer = store->aggregate({}, {});
  ::setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_FALSE(answer.partial);
  EXPECT_EQ(answer.profile.sampledTime(), 4s);
}

TEST_F(DamagedStore, ANewJournalHasANewIdSinceItHasNoAccounts) {
  const auto id = open()->id();
  const auto journal = folder_.path() / "hotframe.db";
  const auto page = scalar(SQLite::Database(journal.string()),
                           "SELECT rootpage FROM sqlite_schema WHERE name = 'accounts'");
  overwrite(journal, (page - 1) * 4096, 4096);
  const auto store = open();
  EXPECT_EQ(store->summary().setAside.size(), 1U);
  EXPECT_NE(store->id(), id);
}

TEST_F(DamagedStore, TheJournalIsSetAsideAndTheHoursGoOn) {
  overwrite(folder_.path() / "hotframe.db", 4096, 8192);
  const auto store = open();
  EXPECT_EQ(store->summary().setAside.size(), 1U);
  store->append(countedProfile(2), {});
  EXPECT_EQ(store->aggregate({}, {}).profile.sampledTime(), 4s);
  store->maintain(kLater);
  EXPECT_EQ(store->aggregate({}, {}).profile.sampledTime(), 4s);
}

}  // namespace
}  // namespace hotframe
