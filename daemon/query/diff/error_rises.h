// Finds the errors that are new, or more frequent for each request of the routes that have them.
#pragma once

#include "daemon/query/diff/answers.h"

namespace hotframe {

// Uncaught ones first, and then by count.
std::vector<ErrorRise> errorRises(const SideAnswer& base, const SideAnswer& next, bool areRuns);

}  // namespace hotframe
