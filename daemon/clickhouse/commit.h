// Commits give ClickHouse the transactions that it lacks. Rows are inserted under a random id, and
// count only once a row of the table `commits` names it. That row is added by one statement, which
// checks that nothing conflicts and which the server runs under a lock. So whatever is killed, and
// whenever, the rows of a commit count all or not at all.
//
// The lock is a fixed query_id, since a server runs only one statement with that id at a time. Old
// releases keep those ids for each user, so all daemons must use the same one. Segments are
// acknowledged only after their commit. No query needs FINAL, and rows that were never committed
// are dropped with their partition.
#pragma once

#include <map>

#include "daemon/clickhouse/server.h"
#include "daemon/profile/profile.h"

namespace hotframe::clickhouse {

// The numbers are stored.
enum class Level : std::uint8_t { kSeconds = 0, kMinutes = 1, kHours = 2 };

inline constexpr std::array kLevels{Level::kSeconds, Level::kMinutes, Level::kHours};

inline std::chrono::seconds stepOf(Level level) {
  return std::chrono::seconds(std::array{1, 60, 3600}.at(indexOf(level)));
}

inline Second roundedDown(Second time, Level level) {
  return time - time.time_since_epoch() % stepOf(level);
}

// The hour in which data arrived, by the server's clock, counted from 1970. It never goes back,
// so after a clock that was far ahead it stays ahead, and still ends after an hour.
// Roll-ups and partitions go by it and not by the data's own time, so late data is nothing special.
using Epoch = std::uint32_t;

inline constexpr Epoch kEpochsInDay = 24;
inline constexpr Epoch kEpochsInMonth = 30 * kEpochsInDay;

inline Epoch epochOf(Second time) {
  return static_cast<Epoch>(storable(time).time_since_epoch() / std::chrono::hours(1));
}

// Commits of seconds are numbered from 1. One of minutes or hours is a roll-up: it holds the same
// data as those with the numbers that are beyond `after` and up to `through`, all of its epoch.
struct Commit {
  Level level{};
  Epoch epoch = 0;
  std::uint64_t id = 0;
  std::uint64_t after = 0;
  std::uint64_t through = 0;
  Period period;  // when its data happened, before any rounding
  Second made;
};

// By origin, the highest sequence number that is stored.
using Sequences = std::map<std::string, std::uint64_t>;

// What a writer has to know of the commits so far.
struct Head {
  std::uint64_t through = 0;
  std::uint64_t rolledUp = 0;
  Epoch epoch = 0;  // for the next
};

std::uint64_t newCommitId();

// All of them as of one moment, in the order of `through`.
std::vector<Commit> readCommits(Server& server, Timeout timeout = kBrief);
Head readHead(Server& server);
// Raises each to what was stored at least as of `head`.
void readSequences(Server& server, const Head& head, Sequences& sequences);
// SQL for the origins and their sequence numbers in the commits beyond this one.
std::string selectSequences(std::uint64_t after);

// Refuses, returning false, if since `head` the epoch has ended or one of the origins has gone on.
bool commitSeconds(Server& server, const Commit& commit, const Head& head,
                   const Sequences& sequences);
// Does nothing if another has rolled up any of the same.
void commitRollUp(Server& server, const Commit& commit);

}  // namespace hotframe::clickhouse
