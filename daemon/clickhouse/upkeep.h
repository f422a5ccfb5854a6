// Roll-ups and retention of one shard. Every central daemon tries them, and any may be killed at
// any point: a roll-up counts only once it is committed, and of two of the same data only one is.
#pragma once

#include "daemon/clickhouse/commit.h"
#include "daemon/store/store.h"

namespace hotframe::clickhouse {

// Each makes one roll-up if one is due and no other daemon is at it, and says whether it did.
bool rollUpMinutes(Server& server, Second now);
bool rollUpHour(Server& server);

// Drops the partitions that the retention has no more use for.
void dropExpired(Server& server, Second now, const Retention& retention);

}  // namespace hotframe::clickhouse
