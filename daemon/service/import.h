// hotframed --import-store: copies an SQLite store into the configured ClickHouse.
#pragma once

#include "daemon/text/parameters.h"

namespace hotframe {

// Returns the exit status.
int runImport(const Parameters& options);

}  // namespace hotframe
