// Decides whether the new side passes `fail-over`. It fails what is surely over the limit, and
// leaves undecided what it cannot tell from that.
//
// A row is surely over if the lower end of its interval is. The total is surely over if it is
// slower beyond noise, and over the limit with 90% confidence. Without measured speeds, the
// machines may have caused all of the change in CPU time or none of it, and only what is over the
// limit in both cases fails.
#pragma once

#include "daemon/query/diff/parts.h"

namespace hotframe {

struct GateEvidence {
  const std::vector<ComparedPart>& parts;  // none if the sides could not be compared
  const Changes& changes;
  Per per;
  std::array<double, 2> cpuLeftOut;
};

// The answer has the rows and the total of the changes, in their order. This marks those that are
// over the limit, and sets the verdict with its reason. Without a limit it does nothing.
void applyGate(const GateEvidence& evidence, const Parameters& parameters, DiffAnswer& answer);

}  // namespace hotframe
