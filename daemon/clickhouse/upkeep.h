// Roll-ups and retention of one shard. Every central daemon tries them, and any may be killed at
// any point: a roll-up counts only once it is committed, and of two of the same data only one is.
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

// Drops the partitions that the retention has no more use for.
void dropExpired(Server& server, Second now, Clock clock, const Retention& retention);

}  // namespace hotframe::clickhouse
