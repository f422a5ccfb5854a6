// Puts the segments of a host whose clock is wrong on the central daemon's clock. Otherwise they
// would lie in the future, or count as expired when they come.
#pragma once

#include "daemon/fleet/batch.h"
#include "daemon/profile/profile.h"

namespace hotframe {

// What to add to the times of a segment that came with this report. Mostly nothing.
std::chrono::seconds correctionFor(Period period, const HostReport& report);

void shiftTimes(Records& records, std::chrono::seconds shift);

}  // namespace hotframe
