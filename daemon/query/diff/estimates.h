// Puts the two sides' measures on one scale, each with its variance.
#pragma once

#include <array>

#include "daemon/query/diff/intervals.h"
#include "daemon/query/diff/pairs.h"

namespace hotframe {

enum class Per { kRequest, kTotal, kShare };

struct SideScale {
  SideScale(const std::vector<RowSums>& measures, const StateSeconds& states,
            const std::string& unit);

  double total = 0;       // of the measures
  double tick = 0;        // the mean weight of one
  double contention = 0;  // the share of waiting in the time that it wanted a core
  double stall = 0;       // what a pause of the whole machine commonly adds to one row
  double divisor = 1;     // such as its requests
  double runs = 1;
};

EstimatePair estimatesOf(const MeasurePair& pair, const std::array<SideScale, 2>& scales, Per per);

// The sum of the measures. Ticks add up to the time that passed, so sampling blurs the sum only as
// far as ticks are left out of it: `unsure` is their share, or 1 if that is unknown.
Estimate estimateOfAll(const std::vector<RowSums>& measures, const SideScale& scale, double unsure);

// The time that the base's requests took, and would take on the new side, route by route. So a
// change in the mix of routes neither hides a slowdown nor poses as one. The routes that only one
// side has count as one, in case they were renamed.
EstimatePair estimateOfRoutes(const std::vector<MeasurePair>& routes,
                              const std::array<SideScale, 2>& scales);

}  // namespace hotframe
