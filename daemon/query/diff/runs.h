// How much a side differs from run to run, if it was recorded with --runs.
#pragma once

#include "daemon/query/diff/sides.h"

namespace hotframe {

// "hotframe record --runs" numbers its runs with this label.
inline constexpr const char* kRunLabel = "hotframe.run";

// The last step of measureSide. `totals` has the side's contexts and speeds.
void measureRuns(const Source& source, const Parameters& parameters, const Unit& unit,
                 const Profile& totals, SideAnswer& side);

}  // namespace hotframe
