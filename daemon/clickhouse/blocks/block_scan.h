// Hands a question's scan the blocks that it needs, or only their digests.
#pragma once

#include "daemon/clickhouse/blocks/block_table.h"
#include "daemon/store/scan/scan.h"

namespace hotframe::clickhouse {

// Whose blocks have all that the question keeps apart or chooses by.
HostKeys hostsFor(const Scan& scan);

// Moves the commits that have blocks into the plan that it returns.
Plan takeCommitsWith(const BlocksByCommit& blocks, Plan& plan);

// `select` is called on several threads. A damaged block makes the answer partial.
void scanBlocks(const Select& select, const Plan& plan, const BlocksByCommit& blocks, Scan& scan);

}  // namespace hotframe::clickhouse
