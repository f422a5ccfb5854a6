// Makes one answer of several, each with a dictionary of its own.
#pragma once

#include "daemon/store/source.h"

namespace hotframe::clickhouse {

// Kept requests come slowest first.
Selection merge(std::vector<Selection> parts);

}  // namespace hotframe::clickhouse
