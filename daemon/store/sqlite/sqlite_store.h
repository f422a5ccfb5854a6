// The store that needs no set-up: a journal of segments, and a file for each hour, all in SQLite.
#pragma once

#include <memory>

#include "daemon/store/store.h"

namespace hotframe {

// Creates the folder if need be. Refuses a store that is in use or from a newer release. Given
// the daemon's own `host`, it shares its room among the others as well as among users.
std::unique_ptr<Store> openSqliteStore(const std::string& folder, Retention retention,
                                       QueryLimits limits = {}, const std::string& host = "");

}  // namespace hotframe
