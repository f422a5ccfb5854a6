// The journal as the inbox of a central store.
#include "daemon/net/unavailable.h"
#include "daemon/store/journal/journal.h"

namespace hotframe {
namespace {

SQLite::Database openOriginsBackup(const std::filesystem::path& path) {
  return openForWriting(path,
                        {"CREATE TABLE origins (origin BLOB PRIMARY KEY, "
                         "sequence INTEGER NOT NULL, updated INTEGER NOT NULL) WITHOUT ROWID;"});
}

bool isSound(const std::filesystem::path& backup) {
  try {
    return openOriginsBackup(backup).execAndGet("PRAGMA quick_check(1)").getString() == "ok";
  } catch (const std::exception& error) {
    if (!meansDamage(error)) {
      throw;
    }
    return false;
  }
}

void copyOrigins(Sql& row, const SQLite::Database& to) {
  Sql replace(to, "REPLACE INTO origins VALUES (?, ?, ?)");
  while (row.executeStep()) {
    replace.with(row.bytes(0), row.number(1), row.number(2)).exec();
  }
}

void replaceOrigins(const SQLite::Database& from, const SQLite::Database& to) {
  Sql(to, "DELETE FROM origins").exec();
  Sql row(from, "SELECT * FROM origins");
  copyOrigins(row, to);
}

}  // namespace

std::size_t Journal::receive(const HostRecord& from, const std::vector<CheckedSegment>& segments,
                             std::uint64_t maxWaiting) {
  std::vector<std::pair<Position, const CheckedSegment*>> stored;
  transact([&] {
    if (!segments.empty() && waitingHosts_.contains(from.host) &&
        uncompactedBytes(*writer_) > maxWaiting) {
      throw UnavailableError("the central store is behind, so hosts take turns: try again shortly");
    }
    Sql advance(*writer_,
                "INSERT INTO origins VALUES (?1, ?2, ?3) ON CONFLICT DO "
                "UPDATE SET sequence = ?2, updated = ?3 WHERE sequence < ?2");
    for (const auto& segment : segments) {
      if (advance.with(segment.origin, segment.sequence, from.lastContact).exec() > 0) {
        insert(segment.blob, segment.period, segment.hasLosses, !queueing_.empty());
        if (!queueing_.empty()) {
          enqueueLast({{"", segment.blob.size()}});
        }
        if (changedOrigins_) {
          changedOrigins_->insert(segment.origin);
        }
        stored.emplace_back(last_, &segment);
        waitingHosts_[from.host] = last_;
      }
    }
    write("REPLACE INTO hosts VALUES (?, ?, ?)", from.host, from.lastContact, from.details);
    counters_.receivedSegments += stored.size();
    counters_.repeatedSegments += segments.size() - stored.size();
  });
  for (const auto& [position, segment] : stored) {
    if (segment->profile) {
      fresh_.add(position, segment->profile);
    }
  }
  return stored.size();
}

std::vector<HostRecord> Journal::hosts() const {
  const auto reader = snapshot();
  std::vector<HostRecord> hosts;
  Sql row(reader, "SELECT host, last_contact, details FROM hosts ORDER BY host");
  while (row.executeStep()) {
    hosts.push_back({row.bytes(0), row.second(1), row.bytes(2)});
  }
  return hosts;
}

void Journal::backUpOrigins() {
  const std::lock_guard guard(writing_);
  if (!writer_ || (changedOrigins_ && changedOrigins_->empty())) {
    return;
  }
  if (scalar(*writer_, "SELECT 1 FROM origins") != 0) {
    try {
      if (!originsBackup_) {
        originsBackup_ = openOriginsBackup(originsPath());
      }
      WriteTransaction transaction(*originsBackup_);
      if (changedOrigins_) {
        Sql row(*writer_, "SELECT * FROM origins WHERE origin = ?");
        for (const auto& origin : *changedOrigins_) {
          copyOrigins(row.with(origin), *originsBackup_);
        }
      } else {
        replaceOrigins(*writer_, *originsBackup_);
      }
      transaction.commit();
    } catch (const std::exception& error) {
      originsBackup_.reset();
      changedOrigins_.reset();
      // If it is the journal that is damaged, the backup is about to be needed.
      if (meansDamage(error) && !isSound(originsPath())) {
        removeDatabase(originsPath());
      }
      throw;
    }
  }
  changedOrigins_.emplace();
}

void Journal::restoreOrigins() {
  if (std::filesystem::exists(originsPath()) && isSound(originsPath())) {
    WriteTransaction transaction(*writer_);
    replaceOrigins(openOriginsBackup(originsPath()), *writer_);
    transaction.commit();
  }
}

// An origin is remembered for longer, in case its clock is ahead or the retention is raised.
void Journal::forgetExpired(Second horizon) {
  transact([&] {
    forgetIdleQueues(horizon);
    write("DELETE FROM hosts WHERE last_contact < ?", horizon);
    if (Sql(*writer_, "DELETE FROM origins WHERE updated < ?", horizon - std::chrono::days(30))
            .exec() > 0) {
      changedOrigins_.reset();
    }
  });
}

}  // namespace hotframe
