// Compares how many statements and outbound calls a request of each route makes. They are counted
// and not sampled, so there is no noise to allow for.
#pragma once

#include "daemon/query/diff/answers.h"
#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

// Also its errors. The side has its totals and services.
void countCalls(const Source& source, const Selector& selector, SideAnswer& side);

// Sets the answer's changes of calls, and judges them if there is a limit. Two runs without
// requests are compared as wholes.
void compareCalls(const SideAnswer& base, const SideAnswer& next, bool areRuns,
                  const Parameters& parameters, DiffAnswer& answer);

// "12 more queries a request on /cart"
std::string describeChange(const CallChange& change);

}  // namespace hotframe
