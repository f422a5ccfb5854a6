// Says in sentences what a comparison found beyond its rows, for the command and the page alike.
#pragma once

#include <array>

#include "daemon/query/diff/answers.h"
#include "daemon/text/parameters.h"

namespace hotframe {

// Sets the headlines and the remarks. `machines` are the totals whose speeds are to be told.
void describeDiff(const std::array<const SideTotals*, 2>& machines, const Parameters& parameters,
                  DiffAnswer& answer);

}  // namespace hotframe
