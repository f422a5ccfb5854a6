#include "daemon/store/journal/journal.h"

#include <fmt/core.h>

#include "daemon/store/codec/segment.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

// Times are Unix seconds unless the name says otherwise. Untrusted text is BLOB.
// - state: the store's id, and the positions up to which segments are stored and compacted.
// - accounts: what each agent has delivered. It changes in the same transaction as the segment.
// - origins, hosts: on a central daemon, each origin's last sequence number and each host's report.
// - cursors, queued: each destination, such as "forward", and the positions that it has yet to get.
// - shares: roughly how many bytes of a queued segment belong to each user.
constexpr const char* kJournalSchema = R"(
  CREATE TABLE state (
    store_id TEXT NOT NULL, last INTEGER NOT NULL,
    compacted INTEGER NOT NULL, forwarded INTEGER NOT NULL, forwarding INTEGER NOT NULL);
  CREATE TABLE segments (
    position INTEGER PRIMARY KEY, stored INTEGER NOT NULL, first_second INTEGER NOT NULL,
    last_second INTEGER NOT NULL, has_losses INTEGER NOT NULL, bytes INTEGER NOT NULL,
    segment BLOB NOT NULL);
  CREATE INDEX segment_sizes ON segments (position, stored, bytes);
  CREATE TABLE accounts (
    uid INTEGER NOT NULL, agent_id INTEGER NOT NULL, received_ns INTEGER NOT NULL,
    updated INTEGER NOT NULL, PRIMARY KEY (uid, agent_id)) WITHOUT ROWID;
  CREATE TABLE pauses (service BLOB, since_ns INTEGER NOT NULL, until_ns INTEGER);
  CREATE TABLE origins (
    origin BLOB PRIMARY KEY, sequence INTEGER NOT NULL, updated INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE hosts (host BLOB PRIMARY KEY, last_contact INTEGER NOT NULL, details BLOB NOT NULL);
)";

// Version 2. `offered` is the last position that the destination may have, and `losses` that of the
// last segment of losses. Version 1 did not note what it had sent: up to 900 KiB of its queue.
constexpr const char* kJournalCursors = R"(
  CREATE TABLE cursors (
    name BLOB PRIMARY KEY, queueing INTEGER NOT NULL, offered INTEGER NOT NULL,
    losses INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE queued (
    cursor BLOB NOT NULL, position INTEGER NOT NULL, PRIMARY KEY (cursor, position)) WITHOUT ROWID;
  CREATE TABLE shares (
    position INTEGER NOT NULL, user BLOB NOT NULL, bytes INTEGER NOT NULL,
    PRIMARY KEY (position, user)) WITHOUT ROWID;
  INSERT INTO shares SELECT position, x'', bytes FROM segments INDEXED BY segment_sizes
    WHERE position > (SELECT forwarded FROM state) AND stored <> 9223372036854775807;
  INSERT INTO queued SELECT CAST('forward' AS BLOB), position FROM shares;
  INSERT INTO cursors SELECT CAST('forward' AS BLOB), forwarding, (
      SELECT coalesce(max(position), 0)
      FROM (SELECT position, sum(bytes) OVER (ORDER BY position) - bytes AS ahead FROM shares)
      WHERE ahead < 921600), 0
    FROM state;
  ALTER TABLE state DROP COLUMN forwarded;
  ALTER TABLE state DROP COLUMN forwarding;
  ALTER TABLE accounts ADD COLUMN requests INTEGER;
)";

}  // namespace

void JournalTail::read(Second since, Second until,
                       const std::function<bool(const Entry&)>& use) const {
  Sql row(
      database_,
      "SELECT position, first_second, last_second, has_losses FROM segments "
      "WHERE position > (SELECT compacted FROM state) AND last_second >= ? AND first_second < ? "
      "ORDER BY position",
      since, until);
  Sql blob(database_, "SELECT segment FROM segments WHERE position = ?");
  const auto segment = [&] { return blob.with(row.number(0)).executeStep() ? blob.bytes(0) : ""; };
  const auto profile = [&]() -> std::shared_ptr<const Profile> {
    if (const auto fresh = fresh_.find(row.number(0)); fresh != fresh_.end()) {
      return fresh->second.profile;
    }
    return std::make_shared<Profile>(decodeSegment(segment()).profile);
  };
  while (
      row.executeStep() &&
      use({row.number(0), {row.second(1), row.second(2)}, row.number(3) != 0, profile, segment})) {
  }
}

std::optional<Position> JournalTail::end() const {
  const auto last = scalar(database_, "SELECT last FROM state WHERE last > compacted");
  return last != 0 ? std::optional(last) : std::nullopt;
}

Journal::Journal(std::filesystem::path path, Position used) : path_(std::move(path)), last_(used) {
  // Checking reads the whole file. Damage in a long queue is found when its turn comes.
  constexpr std::uint64_t kCheckedUpTo = std::uint64_t{256} << 20;
  try {
    open();
  } catch (const std::exception& error) {
    if (!meansDamage(error)) {
      throw;
    }
    writer_.reset();
  }
  if (!writer_ || bytes() < kCheckedUpTo) {
    repair();
  }
  origin_ = id_ + newStoreId().substr(0, 16);
}

void Journal::open() {
  // A new file has no accounts. Under the old id, agents would report all that they had ever sent
  // as lost.
  writer_ = openForWriting(path_, {fmt::format("{} INSERT INTO state VALUES ('{}', 0, 0, 0, 0);",
                                               kJournalSchema, newStoreId()),
                                   kJournalCursors});
  Sql state(*writer_, "SELECT store_id, last FROM state");
  if (!state.executeStep()) {
    throw DamagedError("its state is missing");
  }
  if (origin_.empty()) {
    id_ = state.bytes(0);
  }
  last_ = std::max(last_, state.number(1));
  state.reset();
  if (origin_.empty()) {
    for (Sql row(*writer_, "SELECT name FROM cursors WHERE queueing"); row.executeStep();) {
      queueing_.insert(row.bytes(0));
    }
  }
  if (scalar(*writer_, "SELECT last FROM state") == 0) {
    for (const auto& cursor : queueing_) {
      saveCursor(cursor, true);
    }
    restoreOrigins();
  }
}

void Journal::repair() {
  const std::lock_guard guard(writing_);
  suspect_ = false;
  std::string problem;
  try {
    // A connection of its own has no pages in its cache.
    problem = snapshot().execAndGet("PRAGMA quick_check(1)").getString();
    if (problem == "ok") {
      if (!writer_) {
        open();
      }
      return;
    }
  } catch (const std::exception& error) {
    if (!meansDamage(error)) {
      throw;
    }
    problem = error.what();
  }
  writer_.reset();
  setAside(path_, problem);
  ++counters_.damagedFiles;
  open();
}

void Journal::transact(const std::function<void()>& change) {
  const std::lock_guard guard(writing_);
  if (!writer_) {
    open();
  }
  const auto before = counters_;
  try {
    WriteTransaction transaction(*writer_);
    change();
    transaction.commit();
  } catch (const std::exception& error) {
    counters_ = before;
    suspect_ = suspect_ || meansDamage(error);
    throw;
  }
}

SQLite::Database Journal::snapshot() const { return openSnapshot(path_, kJournalVersion); }

JournalTail Journal::tail() const { return {fresh_.entries(), snapshot()}; }

void Journal::insert(const std::string& blob, Period period, bool hasLosses, bool queued) {
  write("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?)", ++last_,
        queued ? currentSecond() : kNotQueued, period.first, period.last, hasLosses, blob.size(),
        blob);
  write("UPDATE state SET last = ?", last_);
  addedBytes_ += blob.size();
}

void Journal::insert(const Profile& profile) {
  const auto blob = encodeSegment(origin_, last_ + 1, profile);
  insert(blob, profile.period(), !profile.records.losses.empty(), !queueing_.empty());
  if (!queueing_.empty()) {
    enqueueLast(sharesOf(profile, blob.size()));
  }
}

void Journal::markCompacted(Position through) {
  transact([&] {
    const auto before = scalar(*writer_, "SELECT compacted FROM state");
    write("UPDATE state SET compacted = max(compacted, ?)", through);
    removeFinished(before + 1, through);
    std::erase_if(waitingHosts_, [&](const auto& host) { return host.second <= through; });
  });
  fresh_.forget(through);
}

std::map<AgentKey, Account> Journal::accounts() const {
  const auto reader = snapshot();
  std::map<AgentKey, Account> accounts;
  Sql row(reader, "SELECT uid, agent_id, received_ns, updated, requests FROM accounts");
  while (row.executeStep()) {
    accounts[{row.getColumn(0).getUInt(), static_cast<std::uint64_t>(row.number(1))}] = {
        Duration(row.number(2)), row.second(3),
        row.isColumnNull(4) ? std::nullopt : std::optional<std::uint64_t>(row.number(4))};
  }
  return accounts;
}

void Journal::append(const Profile& profile, const AccountChanges& changes) {
  std::optional<Position> position;
  transact([&] {
    if (!profile.records.empty()) {
      insert(profile);
      position = last_;
    }
    Sql replace(*writer_, "REPLACE INTO accounts VALUES (?, ?, ?, ?, ?)");
    Sql remove(*writer_, "DELETE FROM accounts WHERE uid = ? AND agent_id = ?");
    for (const auto& [key, account] : changes) {
      if (account) {
        replace.with(key.uid, key.agentId, account->received, account->updated, account->requests)
            .exec();
      } else {
        remove.with(key.uid, key.agentId).exec();
      }
    }
  });
  if (position && memoryOf(profile) <= FreshSegments::kMaxBytes / 6) {
    fresh_.add(*position, std::make_shared<Profile>(profile));
  }
}

std::vector<Pause> Journal::pauses() const {
  const auto reader = snapshot();
  std::vector<Pause> pauses;
  Sql row(reader, "SELECT service, since_ns, until_ns FROM pauses ORDER BY rowid");
  while (row.executeStep()) {
    pauses.push_back({row.isColumnNull(0) ? std::nullopt : std::optional(row.bytes(0)), row.time(1),
                      row.isColumnNull(2) ? std::nullopt : std::optional(row.time(2))});
  }
  return pauses;
}

void Journal::savePauses(const std::vector<Pause>& pauses) {
  transact([&] {
    write("DELETE FROM pauses");
    for (const auto& pause : pauses) {
      write("INSERT INTO pauses VALUES (?, ?, ?)", pause.service, pause.since, pause.until);
    }
  });
}

std::uint64_t Journal::bytes() const { return usedBytes(snapshot()); }

std::uint64_t Journal::uncompactedBytes(const SQLite::Database& database) {
  return scalar(database,
                "SELECT total(bytes) FROM segments INDEXED BY segment_sizes "
                "WHERE position > (SELECT compacted FROM state)");
}

void Journal::describe(StoreSummary& summary) const {
  const auto reader = snapshot();
  summary.bytes = usedBytes(reader);
  summary.segments = scalar(reader, "SELECT count(*) FROM segments");
  const std::lock_guard guard(writing_);
  summary.counters = counters_;
}

}  // namespace hotframe
