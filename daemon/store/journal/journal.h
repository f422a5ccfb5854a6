// The journal, hotframe.db, is the only file that ingest writes to. It holds each new segment until
// that has been moved into its hour's file, forwarded and pushed. It also holds the state that must
// change in the same transaction as a segment. Any thread may call this class.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "daemon/store/codec/segment.h"
#include "daemon/store/forwarding.h"
#include "daemon/store/journal/fresh_segments.h"
#include "daemon/store/journal/unsent.h"
#include "daemon/store/outbox.h"
#include "daemon/store/pause_store.h"
#include "daemon/store/sink.h"
#include "daemon/store/sqlite/database.h"
#include "daemon/store/store_report.h"

namespace hotframe {

// The segments that are not yet known to be compacted, as they were at one moment.
class JournalTail {
 public:
  JournalTail(FreshSegments::Entries fresh, SQLite::Database snapshot)
      : fresh_(std::move(fresh)), database_(std::move(snapshot)) {}

  struct Entry {
    Position position;
    Period period;
    bool hasLosses;
    // Throws DamagedError.
    std::function<std::shared_ptr<const Profile>()> profile;
    std::function<std::string()> segment;  // as it was sealed
  };

  // Those that may have data in the range, in order, for as long as `use` returns true.
  void read(Second since, Second until, const std::function<bool(const Entry&)>& use) const;
  // The last position, or none if the tail is empty.
  std::optional<Position> end() const;

 private:
  FreshSegments::Entries fresh_;
  SQLite::Database database_;
};

class Journal {
 public:
  // Sets a damaged file aside. New segments come after `used`, even if the file is new or from a
  // backup.
  Journal(std::filesystem::path path, Position used);

  const std::string& id() const { return id_; }
  std::map<AgentKey, Account> accounts() const;
  void append(const Profile& profile, const AccountChanges& changes);
  std::vector<Pause> pauses() const;
  void savePauses(const std::vector<Pause>& pauses);

  // Each cursor's Outbox.
  void setQueueing(const std::string& cursor, bool on);
  Unsent offer(const std::string& cursor, std::size_t maxBytes);
  void acknowledge(const std::string& cursor, Position through);
  void abandon(const std::string& cursor, Position through);
  Backlog backlog(const std::string& cursor) const;

  // While more than `maxWaiting` bytes wait to be compacted, it refuses the hosts that have some
  // among them. So each gets its turn.
  std::size_t receive(const HostRecord& from, const std::vector<CheckedSegment>& segments,
                      std::uint64_t maxWaiting);
  std::vector<HostRecord> hosts() const;
  // Copies each origin's last sequence number to a second file, from which a new journal takes
  // them. It comes before compaction, so that what is in the hours is never taken again.
  void backUpOrigins();

  JournalTail tail() const;
  void markCompacted(Position through);
  // The last second of the data that has waited longest, if any waits.
  std::optional<Second> oldest() const;
  // Drops a few of the segments that have waited longest, if their data ends before `horizon`.
  bool dropSome(Second horizon, std::uint64_t maxBytes);
  // Where several users have data queued, drops some of the oldest of the one who has most.
  bool dropFromLargestShare(std::uint64_t maxBytes);
  // Takes the briefly held requests out of a few queued segments that end before `horizon`. Only
  // for the thread that compacts.
  bool shedBriefRequests(Second horizon, std::uint64_t maxBytes);
  void forgetExpired(Second horizon);

  // Fills in what the journal knows: its bytes, its segments and its counters.
  void describe(StoreSummary& summary) const;
  std::uint64_t bytes() const;
  std::uint64_t uncompactedBytes() const { return uncompactedBytes(snapshot()); }
  // Of all the segments that were added since it was opened.
  std::uint64_t addedBytes() const { return addedBytes_; }
  // Sets the file aside and starts a new one, if a check finds it damaged.
  void repair();
  // Whether a write has failed in a way that calls for that.
  bool suspect() const { return suspect_; }
  void markSuspect() { suspect_ = true; }

 private:
  // In place of the time at which it was stored, for a segment that is not queued.
  static constexpr Second kNotQueued = Second::max();

  void open();
  void transact(const std::function<void()>& change);
  void write(const char* text, const auto&... values) { Sql(*writer_, text, values...).exec(); }
  void insert(const std::string& blob, Period period, bool hasLosses, bool queued);
  void insert(const Profile& profile);

  void saveCursor(const std::string& cursor, bool queueing);
  void enqueueLast(const UserShares& shares);
  Position headOf(const std::string& cursor) const;
  // None if it is damaged.
  std::optional<Segment> segmentAt(Position position) const;
  // Without a segment, it leaves every queue.
  void rewrite(Position position, const std::optional<Segment>& segment);
  void countDropped(const std::optional<Segment>& segment);
  void replaceByLosses(const std::string& cursor, std::vector<Position> positions);
  // For every cursor. They must be compacted.
  void giveUp(const std::vector<Position>& positions);
  void removeFinished(Position first, Position last);
  void forgetIdleQueues(Second horizon);

  std::filesystem::path originsPath() const { return path_.parent_path() / "origins.db"; }
  void restoreOrigins();

  static std::uint64_t uncompactedBytes(const SQLite::Database& database);
  SQLite::Database snapshot() const;

  std::filesystem::path path_;
  std::string id_;
  // The store's id and more random bits, drawn at each start. So a store that was copied or
  // restored cannot give a second segment the same identity.
  std::string origin_;
  mutable std::mutex writing_;
  std::optional<SQLite::Database> writer_;
  Position last_;
  Position shedThrough_ = 0;
  std::set<std::string> queueing_;  // the cursors that take new segments
  std::optional<SQLite::Database> originsBackup_;
  // Those that the backup lacks. None: it is to be written anew.
  std::optional<std::set<std::string>> changedOrigins_;
  // The last position of each host that has segments waiting to be compacted.
  std::map<std::string, Position> waitingHosts_;
  FreshSegments fresh_;
  StoreCounters counters_;
  std::atomic<std::uint64_t> addedBytes_ = 0;
  std::atomic<bool> suspect_ = false;
};

}  // namespace hotframe
