// Finds the errors that are new, or more frequent for each request of the routes that have them.
//
// An error is new if the base has none of its class in that function. It is more frequent if it has
// risen by half, and by more than chance explains.
#pragma once

#include "daemon/query/diff/answers.h"

namespace hotframe {

// Uncaught ones first, and then by count.
std::vector<ErrorRise> errorRises(const SideAnswer& base, const SideAnswer& next, bool areRuns);

}  // namespace hotframe
