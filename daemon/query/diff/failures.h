// Finds the routes whose requests fail more often than they did.
#pragma once

#include "daemon/query/diff/answers.h"

namespace hotframe {

// Most failures first. If the rise is too thinly spread to name a route, there is one for the whole
// side. In two runs of one job, the first failure is a rise already.
std::vector<FailureRise> failureRises(const SideAnswer& base, const SideAnswer& next, bool areRuns);

}  // namespace hotframe
