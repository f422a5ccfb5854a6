// Roll-ups and retention of one shard. Every central daemon tries them, and any may be killed at
// any point: a roll-up counts only once it is committed, and of two of the same data only one is.
//
// Ten seconds after each minute, the new commits of seconds are added up into one of minutes. When
// an epoch is over, its minutes become one commit of hours. Retention keeps as many epochs as it
// has hours, so a jump of the clock deletes nothing. A roll-up is ended after 5 minutes, or 20 for
// an hour's, and the next try has twice as long.
#pragma once

#include "daemon/clickhouse/commit.h"
#include "daemon/store/retention.h"

namespace hotframe::clickhouse {

using Deadline = std::chrono::steady_clock::time_point;

// Each makes one roll-up if one is due and no other daemon is at it, and says whether it did.
bool rollUpMinutes(Server& server, Second now, Deadline deadline);
bool rollUpHour(Server& server, Deadline deadline);
// The same for the blocks of one roll-up that has none, as those of 0.1.0 and of its commits do.
bool makeMissingBlocks(Server& server);

// An epoch ends with the first commit of a later one, which in an idle store is an empty one.
void beginEpoch(Server& server, Epoch epoch);

// A clock that is in doubt may have jumped, so then the epochs that have passed tell what is old.
enum class Clock : std::uint8_t { kRight, kInDoubt };

// Drops the partitions that the retention has no more use for, and counts what was still to be
// pushed.
void dropExpired(Server& server, Second now, Clock clock, const Retention& retention);

}  // namespace hotframe::clickhouse
