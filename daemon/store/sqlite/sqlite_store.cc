#include "daemon/store/sqlite/sqlite_store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <condition_variable>
#include <thread>

#include "daemon/os/file_descriptor.h"
#include "daemon/os/file_system.h"
#include "daemon/os/log.h"
#include "daemon/os/memory_shortage.h"
#include "daemon/store/sqlite/clock_file.h"
#include "daemon/store/sqlite/maintenance.h"
#include "daemon/store/sqlite/store_query.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

void adaptToFileSystem(const std::filesystem::path& folder) {
  const auto remote = remoteFileSystemOf(folder);
  if (!remote) {
    return;
  }
  if (!remote->localLocks.empty()) {
    throw std::runtime_error(fmt::format(
        "the store {} is on {}, mounted with {}, so nothing keeps another machine from damaging "
        "it: mount it without that, or choose a local disk with --store",
        quote(folder.string()), remote->name, remote->localLocks));
  }
  keepDatabasesToThisProcess();
  logWarning(fmt::format(
      "the store {} is on {}, so no other program can open its files while the daemon runs, and "
      "queries wait whenever that file system does: a local disk is better",
      quote(folder.string()), remote->name));
}

Second newestIn(const HourFolder::Contents& contents) {
  return contents.hours.empty() ? Second{} : contents.hours.rbegin()->second.period.last;
}

FileDescriptor lockFolder(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error)) {
    ::chmod(folder.c_str(), 0750);
  }
  FileDescriptor lock(::open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0640));
  if (!lock) {
    throw std::system_error(error ? error : std::error_code(errno, std::generic_category()),
                            fmt::format("cannot use {} as the store (choose another with --store)",
                                        quote(folder.string())));
  }
  adaptToFileSystem(folder);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      throwErrno(fmt::format("cannot lock the store {} (choose a local disk with --store)",
                             quote(folder.string())));
    }
    throw std::runtime_error(
        fmt::format("another hotframed uses the store {}: stop it, or choose another with --store",
                    quote(folder.string())));
  }
  return lock;
}

class CursorOutbox final : public Outbox {
 public:
  CursorOutbox(Journal& journal, std::string cursor)
      : journal_(journal), cursor_(std::move(cursor)) {}

  void setQueueing(bool on) override { journal_.setQueueing(cursor_, on); }
  Unsent offer(std::size_t maxBytes) override { return journal_.offer(cursor_, maxBytes); }
  void acknowledge(std::uint64_t through) override { journal_.acknowledge(cursor_, through); }
  void abandon(std::uint64_t through) override { journal_.abandon(cursor_, through); }
  Backlog backlog() const override { return journal_.backlog(cursor_); }

 private:
  Journal& journal_;
  std::string cursor_;
};

class SqliteStore final : public Store {
 public:
  SqliteStore(const std::filesystem::path& folder, Retention retention, QueryLimits limits,
              const std::string& host)
      : path_(folder),
        limits_(limits),
        lock_(lockFolder(folder)),
        hours_(folder),
        journal_(folder / "hotframe.db", hours_.contents()->lastPosition()),
        clock_(folder / "clock", newestIn(*hours_.contents())),
        recent_(folder / "recent.db"),
        maintenance_(journal_, hours_, recent_, host),
        retention_(retention) {
    hours_.findSetAside();
  }

  std::string id() const override { return journal_.id(); }
  std::map<AgentKey, Account> accounts() const override { return journal_.accounts(); }
  void append(const Profile& profile, const AccountChanges& changes) override {
    journal_.append(profile, changes);
  }
  Duration clockDoubt(Duration age) const override { return clock_.doubt(age); }
  std::vector<Pause> pauses() const override { return journal_.pauses(); }
  void savePauses(const std::vector<Pause>& pauses) override { journal_.savePauses(pauses); }

  Outbox& outbox(const std::string& cursor) override {
    const std::lock_guard guard(mutex_);
    return outboxes_.try_emplace(cursor, journal_, cursor).first->second;
  }
  std::size_t receive(const HostRecord& from,
                      const std::vector<CheckedSegment>& segments) override {
    // Beyond its grace, what waits in the journal would push everybody's history out.
    return journal_.receive(from, segments,
                            maintained_ ? Maintenance::graceOf(retention()) / 2 : UINT64_MAX);
  }
  std::vector<HostRecord> hosts() const override { return journal_.hosts(); }

  Selection aggregate(const Selector& selector, Grouping grouping) const override {
    return ask(&StoreQuery::aggregate, selector, grouping);
  }
  Selection findRequests(const RequestSearch& search) const override {
    return ask(&StoreQuery::findRequests, search, recent_);
  }
  std::optional<Second> whenSeen(const std::string& id) const override {
    return recent_.whenSeen(id);
  }
  Period period() const override { return summary().period; }
  void cancelQueries() override { cancelled_ = true; }

  std::chrono::seconds resolution(Second since, Second until) const override {
    const auto contents = hours_.contents();
    auto coarsest = kSecond;
    for (const auto& [hour, overview] : contents->hours) {
      if (hour < until && hour + kHour > since) {
        coarsest = std::max(coarsest, overview.state.resolutionAt(std::max(since, hour)));
      }
    }
    return coarsest;
  }

  StoreSummary summary() const override {
    wanted_ = true;
    StoreSummary summary{path_};
    journal_.describe(summary);
    StoreQuery(journal_, hours_, limits_, cancelled_).describe(summary);
    summary.bytes += recent_.bytes();
    summary.counters.compactions = maintenance_.compactions();
    summary.counters.damagedFiles += hours_.damagedFiles();
    summary.counters.queriesOverLimit = queriesOverLimit_;
    const std::lock_guard guard(mutex_);
    summary.retention = retention_;
    summary.error = error_;
    summary.counters.maintenanceFailures = failures_;
    return summary;
  }

  void startMaintenance() override {
    maintained_ = true;
    thread_ = std::jthread([this](const std::stop_token& stop) {
      retryWhileOutOfMemory([&] {
        while (!stop.stop_requested()) {
          clock_.save();
          const auto added = journal_.addedBytes();
          if (!stepAndReport()) {
            rest(stop, added);
          }
        }
      });
      clock_.save(/*last=*/true);
    });
  }

  void maintain(Second now) override {
    while (step({now, retention()})) {
    }
  }

  void setRetention(Retention retention) override {
    const std::lock_guard guard(mutex_);
    retention_ = retention;
    wanted_ = true;
  }

 private:
  static constexpr std::chrono::seconds kPause{1};
  static constexpr std::chrono::seconds kLongestRest{20};
  static constexpr std::chrono::seconds kPatience{10};

  template <typename Answer, typename... Parameters>
  Answer ask(Answer (StoreQuery::*question)(Parameters...), const auto&... arguments) const {
    wanted_ = true;
    try {
      return (StoreQuery(journal_, hours_, limits_, cancelled_).*question)(arguments...);
    } catch (const QueryLimitError&) {
      ++queriesOverLimit_;
      throw;
    }
  }

  Retention retention() const {
    const std::lock_guard guard(mutex_);
    return retention_;
  }

  bool step(const Schedule& schedule) {
    const std::lock_guard maintaining(maintaining_);
    return maintenance_.step(schedule);
  }

  // A step has a cost of its own, so a quiet host lets a few segments gather.
  void rest(const std::stop_token& stop, std::uint64_t addedBefore) {
    constexpr std::uint64_t kWorthAStep = 256'000;
    const auto end = std::chrono::steady_clock::now() + kLongestRest;
    std::unique_lock lock(mutex_);
    do {
      std::condition_variable_any().wait_for(lock, stop, kPause, [] { return false; });
    } while (!stop.stop_requested() && std::chrono::steady_clock::now() < end &&
             journal_.addedBytes() - addedBefore < kWorthAStep && error_.empty() &&
             !journal_.suspect() && !wanted_.exchange(false));
  }

  bool stepAndReport() {
    bool more = false;
    std::string error;
    try {
      const auto [now, kept] = clock_.read(retention());
      more = step({now, kept, kPatience});
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    const std::lock_guard guard(mutex_);
    if (!error.empty() && error != error_) {
      log_.warn("compaction or retention fails, and will be tried again: " + error);
    }
    failures_ += error.empty() ? 0 : 1;
    error_ = error;
    return more;
  }

  std::filesystem::path path_;
  QueryLimits limits_;
  FileDescriptor lock_;
  HourFolder hours_;
  Journal journal_;
  mutable ClockFile clock_;
  RecentRequests recent_;
  std::atomic<bool> maintained_ = false;
  std::atomic<bool> cancelled_ = false;
  // Somebody is looking, so maintenance is not to rest for long.
  mutable std::atomic<bool> wanted_ = false;
  mutable std::atomic<std::uint64_t> queriesOverLimit_ = 0;

  std::mutex maintaining_;
  Maintenance maintenance_;
  LimitedLog log_;

  mutable std::mutex mutex_;
  std::map<std::string, CursorOutbox> outboxes_;
  Retention retention_;
  std::string error_;
  std::uint64_t failures_ = 0;

  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Store> openSqliteStore(const std::string& folder, Retention retention,
                                       QueryLimits limits, const std::string& host) {
  try {
    return std::make_unique<SqliteStore>(std::filesystem::absolute(folder), retention, limits,
                                         host);
  } catch (const SQLite::Exception& error) {
    throw std::runtime_error(
        fmt::format("cannot open the store {}: {}", quote(folder), error.what()));
  }
}

}  // namespace hotframe
