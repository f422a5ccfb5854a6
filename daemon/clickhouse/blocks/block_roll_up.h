// Makes the blocks of a roll-up from those of the commits that it adds up.
#pragma once

#include "daemon/clickhouse/commit.h"

namespace hotframe::clickhouse {

// It gets none if any of the sources lacks its own, and the hosts' only if all have those too.
void rollUpBlocks(Server& server, const Commit& commit, const std::vector<Commit>& sources);

}  // namespace hotframe::clickhouse
